add_executable(run-programs run_programs.cc)
target_link_libraries(run-programs PRIVATE mj_command)

set(check "${MJ_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/check.py" --jobs 1)
set(runner "'$<TARGET_FILE:run-programs>'")
add_test(NAME histories/off COMMAND ${check} ${runner} --count 500 --modes off)
add_test(NAME histories/background COMMAND ${check} ${runner} --seed 1000 --count 100)
add_test(NAME histories/gc-stress COMMAND ${check} ${runner} --seed 2000 --count 50 --modes gc-stress)

# The tester has to notice an engine that takes every copy of an atom where it should take one.
add_test(NAME histories/finds_a_difference
         COMMAND ${check} --modes off --count 50 --first
                 "sh -c 'sed s/subtract-atom/remove-atom/g | \"$0\" \"$@\"' ${runner}")
set_tests_properties(histories/finds_a_difference
                     PROPERTIES PASS_REGULAR_EXPRESSION "differs.*!\\(subtract-atom ")
