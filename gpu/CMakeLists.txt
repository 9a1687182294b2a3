add_library(gpu STATIC device_evaluator.cc lane.cc residents.cc self_test.cc)
target_link_libraries(gpu PUBLIC lattice_core)

add_library(no_cuda OBJECT no_cuda.cc)
if(CMAKE_CUDA_COMPILER_LOADED)
  find_package(CUDAToolkit REQUIRED)
  target_sources(gpu PRIVATE cuda_device.cc launch.cu)
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20) # which CMake knows only from 3.25.2
  # Machine code for both, and PTX for later generations. The flag lets kernels call lattice/ring/modular.h.
  set_target_properties(gpu PROPERTIES CUDA_ARCHITECTURES "80-real;90" CUDA_STANDARD 20 CUDA_EXTENSIONS OFF)
  target_compile_options(gpu PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;--Werror=all-warnings>")
  target_link_libraries(gpu PRIVATE CUDA::cudart_static)
else()
  target_link_libraries(gpu PRIVATE no_cuda)
endif()

# It runs on a machine that has nothing but a driver.
add_executable(portcullis-gpu-check check.cc)
find_library(STATIC_CRYPTO libcrypto.a REQUIRED)
target_link_libraries(portcullis-gpu-check PRIVATE gpu lattice_core ${STATIC_CRYPTO} -static-libstdc++ -static-libgcc)
