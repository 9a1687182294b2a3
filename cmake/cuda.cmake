# Turns CUDA on as PORTCULLIS_CUDA asks.
if(PORTCULLIS_CUDA STREQUAL AUTO)
  include(CheckLanguage)
  check_language(CUDA)
  if(NOT CMAKE_CUDA_COMPILER)
    unset(CMAKE_CUDA_COMPILER CACHE) # so that the next run looks again
    find_program(nvcc NAMES $ENV{CUDACXX} nvcc NO_CACHE)
    if(nvcc)
      message(WARNING "Building WITHOUT CUDA, since ${nvcc} cannot compile a test program. If it is too old for this GCC, "
                      "as CUDA 13.0 is, name an older host compiler in the environment, such as CUDAHOSTCXX=g++-12. "
                      "PORTCULLIS_CUDA=ON shows nvcc's own error, and PORTCULLIS_CUDA=OFF ends this warning.")
    endif()
    return()
  endif()
endif()
enable_language(CUDA)

# CMake would search the folders of nvcc's host compiler first, and link its libstdc++ in place of ours.
foreach(folder IN LISTS CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES)
  if(EXISTS ${folder}/libstdc++.so)
    list(REMOVE_ITEM CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES ${folder})
  endif()
endforeach()
