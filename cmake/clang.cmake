# A toolchain file for the sanitizers and fuzzers: Clang, over the C++ library of the default GCC. Left to itself, Clang
# may take that of an older one.
set(CMAKE_C_COMPILER clang-22)
set(CMAKE_CXX_COMPILER clang++-22)
execute_process(COMMAND g++ -print-libgcc-file-name OUTPUT_VARIABLE libgcc COMMAND_ERROR_IS_FATAL ANY)
cmake_path(GET libgcc PARENT_PATH gcc_folder)
set(CMAKE_C_FLAGS_INIT "--gcc-install-dir=${gcc_folder} -O1 -gline-tables-only -DNDEBUG -fno-sanitize-recover=all \
-fsanitize=${PORTCULLIS_SANITIZERS}")
set(CMAKE_CXX_FLAGS_INIT ${CMAKE_C_FLAGS_INIT})
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES PORTCULLIS_SANITIZERS)
