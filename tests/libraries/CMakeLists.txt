foreach(name IN ITEMS reference imports files csv saving)
  add_test(NAME libraries/${name}
           COMMAND "${MJ_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py")
  set_tests_properties(libraries/${name} PROPERTIES ENVIRONMENT "METTA_JIT=$<TARGET_FILE:metta-jit>"
                                                    TIMEOUT 300)
endforeach()
