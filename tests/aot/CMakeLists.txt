add_test(NAME aot/library COMMAND "${MJ_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/library_test.py")
set_tests_properties(aot/library PROPERTIES ENVIRONMENT "METTA_JIT=$<TARGET_FILE:metta-jit>")

# docs/compiling.md has the command that sweeps every program.
add_test(NAME aot/programs
         COMMAND "${MJ_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/sweep.py" $<TARGET_FILE:metta-jit>
                 "${PROJECT_SOURCE_DIR}/tests/programs/tiers")

add_test(NAME aot/benchmark
         COMMAND "${PROJECT_SOURCE_DIR}/benchmarks/precompiled" --engine $<TARGET_FILE:metta-jit>
                 --runs 1 --equations 10 "${PROJECT_SOURCE_DIR}/benchmarks/programs/terms_merge_sort.metta")
