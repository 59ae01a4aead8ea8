set(compare "${MJ_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/compare.py" $<TARGET_FILE:metta-jit>)
add_test(NAME differential/tiers COMMAND ${compare} --count 20)

# With a limit that one side lacks, the two do differ, and the tester has to say so.
add_test(NAME differential/finds_a_difference
         COMMAND ${compare} --count 20 --first --modes off --peer
                 "$<TARGET_FILE:metta-jit> --jit=off --max-integer-bits=1")
set_tests_properties(differential/finds_a_difference PROPERTIES PASS_REGULAR_EXPRESSION "peer differs")
