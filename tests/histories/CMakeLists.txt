add_executable(run-programs run_programs.cc)
target_link_libraries(run-programs PRIVATE mj_command)

set(check "${MJ_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/check.py" $<TARGET_FILE:run-programs> --jobs 1)
add_test(NAME histories/off COMMAND ${check} --count 500 --modes off)
add_test(NAME histories/background COMMAND ${check} --seed 1000 --count 200 --modes background)
add_test(NAME histories/gc-stress COMMAND ${check} --seed 2000 --count 50 --modes gc-stress)
add_test(NAME histories/auto COMMAND ${check} --seed 3000 --count 20 --modes auto-2)
