# What GCC's -fhardened turns on, spelt out so that Clang takes it too and a target can leave one part out.
set(hardening -D_GLIBCXX_ASSERTIONS -fstack-clash-protection -fstack-protector-strong -ftrivial-auto-var-init=zero
              $<$<CONFIG:Release,RelWithDebInfo,MinSizeRel>:-U_FORTIFY_SOURCE$<SEMICOLON>-D_FORTIFY_SOURCE=3>)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND hardening -fcf-protection=full)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${hardening}>")
# For the arithmetic, where these two parts cost more than 2%.
set(lighter_hardening -U_GLIBCXX_ASSERTIONS -ftrivial-auto-var-init=uninitialized)
add_link_options(LINKER:-z,relro,-z,now)
include(CheckPIESupported)
check_pie_supported(LANGUAGES CXX)
