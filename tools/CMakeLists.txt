add_executable(metta-jit main.cc)
target_compile_definitions(metta-jit PRIVATE MJ_VERSION="${PROJECT_VERSION}")
target_link_libraries(metta-jit PRIVATE mj_seams)
