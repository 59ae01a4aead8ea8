file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_library(mj_ir STATIC ${sources})
target_link_libraries(mj_ir PUBLIC mj_runtime)
