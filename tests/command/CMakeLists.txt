foreach(name IN ITEMS command perf)
  add_test(NAME ${name} COMMAND "${MJ_PYTHON}" "${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py")
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "METTA_JIT=$<TARGET_FILE:metta-jit>" TIMEOUT 300)
endforeach()
