set(compare "${MJ_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/compare.py" $<TARGET_FILE:metta-jit>
            --jobs 1)
add_test(NAME differential/tiers COMMAND ${compare} --count 12)
add_test(NAME differential/model COMMAND ${compare} --count 100 --modes model)
add_test(NAME differential/background COMMAND ${compare} --seed 100 --count 50 --modes background)
foreach(tester constraints joins rules updates)
  add_test(NAME differential/${tester}
           COMMAND "${MJ_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/${tester}.py" $<TARGET_FILE:metta-jit>)
endforeach()

# The tester has to notice a peer that subtracts where it should add.
add_test(NAME differential/finds_a_difference
         COMMAND ${compare} --count 50 --first --modes off --peer
                 "sh -c 'sed \"s/(+ /(- /g\" \"$1\" | \"$0\" --jit=off -' '$<TARGET_FILE:metta-jit>'")
set_tests_properties(differential/finds_a_difference
                     PROPERTIES PASS_REGULAR_EXPRESSION "peer differs.*\\(\\+ ")

set(MJ_PYMETTA "$ENV{MJ_PYMETTA}" CACHE FILEPATH "The Python of an environment that has pymetta")
if(MJ_PYMETTA)
  add_test(NAME differential/pymetta COMMAND "${MJ_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/pymetta.py"
                                             $<TARGET_FILE:metta-jit> "${MJ_PYMETTA}")
endif()
