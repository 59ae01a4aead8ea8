add_test(NAME command COMMAND "${MJ_PYTHON}" "${CMAKE_CURRENT_SOURCE_DIR}/command_test.py")
set_tests_properties(command PROPERTIES ENVIRONMENT "METTA_JIT=$<TARGET_FILE:metta-jit>")
