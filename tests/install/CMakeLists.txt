add_test(NAME install/package
         COMMAND "${MJ_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/package_test.py")
set_tests_properties(install/package PROPERTIES
                     ENVIRONMENT "METTA_JIT_BUILD=${PROJECT_BINARY_DIR};CC=${CMAKE_C_COMPILER}")
