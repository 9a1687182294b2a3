cmake_minimum_required(VERSION 3.25)
project(Portcullis VERSION 0.1.0 LANGUAGES C CXX)

option(PORTCULLIS_SERVER "Build the server" ON)
option(PORTCULLIS_TESTS "Build the tests and benchmarks, which need the server" ${PROJECT_IS_TOP_LEVEL})

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_C_STANDARD 99)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG -D_FORTIFY_SOURCE=2")

# No contraction: norm bounds are computed in doubles and must round alike on every processor.
# GCC 12 reports overlaps in std::string that are not there (its bug 105329).
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict> -ffp-contract=off -fstack-protector-strong
                    -fno-semantic-interposition)
add_link_options(LINKER:--as-needed,-z,relro,-z,now)
include_directories(${PROJECT_SOURCE_DIR})

find_package(OpenSSL 3 REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)

find_package(Protobuf REQUIRED)
find_package(gRPC CONFIG REQUIRED)
find_package(tomlplusplus CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)

add_subdirectory(lattice)
add_subdirectory(proto)
add_subdirectory(client)
if(PORTCULLIS_SERVER)
  add_subdirectory(server)
endif()
if(PORTCULLIS_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
