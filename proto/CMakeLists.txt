set(generated ${CMAKE_CURRENT_BINARY_DIR}/portcullis/v1)
set(definitions portcullis/v1/files.proto portcullis/v1/authority.proto)
set(sources ${generated}/files.pb.cc ${generated}/authority.pb.cc ${generated}/authority.grpc.pb.cc)

add_custom_command(
  OUTPUT ${sources} ${generated}/files.pb.h ${generated}/authority.pb.h ${generated}/authority.grpc.pb.h
  COMMAND protobuf::protoc -I. --cpp_out=${CMAKE_CURRENT_BINARY_DIR} --grpc_out=${CMAKE_CURRENT_BINARY_DIR}
          --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin> ${definitions}
  DEPENDS ${definitions}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})

add_library(portcullis_proto STATIC ${sources})
target_include_directories(portcullis_proto SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(portcullis_proto PUBLIC protobuf::libprotobuf gRPC::grpc++)
