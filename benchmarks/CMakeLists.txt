find_package(benchmark REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *_benchmark.cc)
add_executable(micro-benchmarks ${sources})
target_link_libraries(micro-benchmarks PRIVATE mj_engine benchmark::benchmark_main)

add_executable(seam-costs seam_costs.c)
target_link_libraries(seam-costs PRIVATE mj_library)

# For tools/lint. `race` compiles its own, so that it needs no build folder.
add_executable(kernel-twins EXCLUDE_FROM_ALL kernels/twins.cc)
add_executable(workload-twins EXCLUDE_FROM_ALL workloads/twins.cc)

# One step of each, so that a benchmark that no longer works is noticed.
add_test(NAME benchmarks/micro COMMAND micro-benchmarks --benchmark_min_time=0)
set_tests_properties(benchmarks/micro PROPERTIES FAIL_REGULAR_EXPRESSION "ERROR OCCURRED")

add_test(NAME benchmarks/programs
         COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/race" --runs 1 --engine $<TARGET_FILE:metta-jit>
                 "${CMAKE_CURRENT_SOURCE_DIR}/programs")
add_test(NAME benchmarks/race COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/race_test.py")
set_tests_properties(benchmarks/race PROPERTIES ENVIRONMENT "METTA_JIT=$<TARGET_FILE:metta-jit>")
add_test(NAME benchmarks/scaling
         COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/scaling" --scale 0.001
                 --engine $<TARGET_FILE:metta-jit> --peer "$<TARGET_FILE:metta-jit> --jit=off")
