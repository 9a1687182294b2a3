foreach(name files authority devices proxy)
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/portcullis/v1/${name})
  add_custom_command(
    OUTPUT ${stem}.pb.cc ${stem}.pb.h ${stem}.grpc.pb.cc ${stem}.grpc.pb.h
    COMMAND protobuf::protoc -I. --cpp_out=${CMAKE_CURRENT_BINARY_DIR} --grpc_out=${CMAKE_CURRENT_BINARY_DIR}
            --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin> portcullis/v1/${name}.proto
    DEPENDS portcullis/v1/${name}.proto
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  list(APPEND sources ${stem}.pb.cc ${stem}.grpc.pb.cc)
endforeach()

add_library(portcullis_proto STATIC ${sources})
target_include_directories(portcullis_proto SYSTEM PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}>)
target_link_libraries(portcullis_proto PUBLIC protobuf::libprotobuf gRPC::grpc++)
