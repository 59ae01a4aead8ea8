mj_add_plugin(outside outside.c)

file(GLOB suites CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *_test.py)
foreach(suite IN LISTS suites)
  string(REPLACE _test.py "" name ${suite})
  add_test(NAME command/${name} COMMAND "${MJ_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/${suite}")
  set_tests_properties(command/${name} PROPERTIES
                       ENVIRONMENT "METTA_JIT=$<TARGET_FILE:metta-jit>" TIMEOUT 300)
endforeach()
