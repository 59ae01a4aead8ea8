file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_library(mj_runtime STATIC ${sources})
target_link_libraries(mj_runtime PUBLIC mj_abseil "${MJ_GMP}" Threads::Threads)
