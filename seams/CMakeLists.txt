file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_library(mj_seams STATIC ${sources})
mj_static_library(mj_zlib z)
target_link_libraries(mj_seams PUBLIC mj_frontend mj_jit PRIVATE mj_zlib)
