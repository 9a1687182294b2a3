find_package(Boost 1.81 CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)
find_package(prometheus-cpp CONFIG REQUIRED)
find_package(SQLite3 3.35 REQUIRED)

add_library(server_common STATIC common/log.cc common/metrics.cc common/rpc_server.cc common/workers.cc)
target_link_libraries(server_common
  PUBLIC portcullis prometheus-cpp::core
  PRIVATE Boost::headers gRPC::grpc++_reflection prometheus-cpp::pull spdlog::spdlog)

add_library(server_authority STATIC
  authority/authority_handlers.cc authority/certificate_authority.cc authority/database.cc authority/dispatcher.cc
  authority/grant_handlers.cc authority/grants.cc authority/rotation.cc
  authority/journal.cc authority/key_handlers.cc authority/migrations.cc authority/pool.cc
  authority/principal_handlers.cc authority/seal_key.cc authority/server.cc authority/services.cc
  authority/settings.cc authority/setup.cc authority/store.cc authority/versions.cc)
target_compile_definitions(server_authority PRIVATE PORTCULLIS_VERSION="${PROJECT_VERSION}")
target_link_libraries(server_authority
  PUBLIC server_common
  PRIVATE SQLite::SQLite3 tomlplusplus::tomlplusplus absl::strings)

add_executable(portcullis-server authority/main.cc)
target_link_libraries(portcullis-server PRIVATE server_authority portcullis_program)

pkg_check_modules(nats REQUIRED IMPORTED_TARGET libnats)
add_library(server_proxy STATIC
  proxy/broker.cc proxy/directory.cc proxy/evaluations.cc proxy/feed.cc proxy/jetstream.cc proxy/proxy.cc proxy/quota.cc
  proxy/service.cc proxy/topic.cc proxy/upload.cc)
target_link_libraries(server_proxy PUBLIC server_common PRIVATE PkgConfig::nats absl::strings)

add_executable(portcullis-proxy proxy/main.cc)
target_link_libraries(portcullis-proxy PRIVATE server_proxy gpu portcullis_program)
