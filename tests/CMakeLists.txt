find_package(benchmark CONFIG REQUIRED)

add_executable(portcullis-bench bench/file_bench.cc bench/lattice_bench.cc bench/server_bench.cc)
target_link_libraries(portcullis-bench PRIVATE server_authority benchmark::benchmark benchmark::benchmark_main)
