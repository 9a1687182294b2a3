cmake_minimum_required(VERSION 4.4)
project(Example LANGUAGES C CXX)

if(PORTCULLIS_GIT)
  include(FetchContent)
  FetchContent_Declare(Portcullis GIT_REPOSITORY ${PORTCULLIS_GIT} GIT_TAG main)
  FetchContent_MakeAvailable(Portcullis)
else()
  find_package(Portcullis REQUIRED)
endif()

add_executable(example example.cc)
target_link_libraries(example PRIVATE Portcullis::portcullis)
