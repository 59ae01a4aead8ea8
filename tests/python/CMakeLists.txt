# One test for each file of pytest's. tools/setup-python turns the package on.
if(NOT MJ_PYTHON_MODULE)
  return()
endif()
file(GLOB files CONFIGURE_DEPENDS test_*.py)
foreach(file IN LISTS files)
  cmake_path(GET file STEM name)
  add_test(NAME python/${name}
           COMMAND "${PROJECT_BINARY_DIR}/venv/bin/python" -m pytest -q -p no:cacheprovider "${file}"
           WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  set_tests_properties(python/${name} PROPERTIES ENVIRONMENT "MJ_BUILD=${PROJECT_BINARY_DIR}")
endforeach()
