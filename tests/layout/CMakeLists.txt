add_test(NAME layout COMMAND "${MJ_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/layout_test.py")
set_tests_properties(layout PROPERTIES ENVIRONMENT "MJ_FOLDERS=${PROJECT_BINARY_DIR}/folders.txt")
