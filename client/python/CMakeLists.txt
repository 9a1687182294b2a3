find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_native NB_SUPPRESS_WARNINGS messages.cc module.cc)
target_link_libraries(_native PRIVATE portcullis)
target_link_options(_native PRIVATE LINKER:--exclude-libs,ALL)
# Python may have loaded libstdc++ before it comes to this module, so a private one would help only by chance.
set_target_properties(_native PROPERTIES INSTALL_RPATH "")
install(TARGETS _native LIBRARY DESTINATION portcullis COMPONENT python)

# With build/python on its path, Python imports the module as it is built.
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/python/portcullis)
foreach(file __init__.py _errors.py _native.pyi py.typed)
  configure_file(portcullis/${file} ${PROJECT_BINARY_DIR}/python/portcullis/${file} COPYONLY)
endforeach()
