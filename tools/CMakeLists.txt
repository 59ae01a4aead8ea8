# All but main(), so that the testers can take the command's options.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cc)
list(REMOVE_ITEM sources main.cc)
add_library(mj_command STATIC ${sources})
set_property(SOURCE call.cc repl.cc PROPERTY COMPILE_DEFINITIONS MJ_VERSION="${PROJECT_VERSION}")
mj_static_library(mj_libedit edit tinfo bsd)
target_link_libraries(mj_command PUBLIC mj_engine PRIVATE mj_libedit)

add_executable(metta-jit main.cc)
target_link_libraries(metta-jit PRIVATE mj_command)
