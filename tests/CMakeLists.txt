# A test is added by adding a file; docs/development.md says which kind goes where.
find_program(MJ_PYTHON python3 REQUIRED)

set(MJ_MODES off passes auto background eager gc-stress)
set(MJ_MODE_off --jit=off --disable-pass=all)
set(MJ_MODE_passes --jit=off --jit-threshold=1)
set(MJ_MODE_auto --jit=auto --jit-threshold=3)
set(MJ_MODE_background --jit=auto)
set(MJ_ENVIRONMENT_background METTA_JIT_BACKGROUND=1)
set(MJ_MODE_eager --jit=eager)
set(MJ_MODE_gc-stress --gc-stress --jit-threshold=20)

# Runs each program below FOLDER once in every mode, apart from those in parts/ and in the
# subfolders that are named after it.
function(mj_add_programs folder)
  file(GLOB_RECURSE programs CONFIGURE_DEPENDS RELATIVE "${folder}" "${folder}/*.metta")
  foreach(skipped parts ${ARGN})
    list(FILTER programs EXCLUDE REGEX "(^|/)${skipped}/")
  endforeach()
  cmake_path(GET folder FILENAME group)
  foreach(program IN LISTS programs)
    cmake_path(REMOVE_EXTENSION program OUTPUT_VARIABLE name)
    foreach(mode IN LISTS MJ_MODES)
      add_test(NAME "${group}/${name}/${mode}"
               COMMAND "${MJ_PYTHON}" "${PROJECT_SOURCE_DIR}/tests/run_program.py"
                       "${folder}/${program}" $<TARGET_FILE:metta-jit> ${MJ_MODE_${mode}})
      set_tests_properties("${group}/${name}/${mode}" PROPERTIES
                           ENVIRONMENT "${MJ_ENVIRONMENT_${mode}}")
    endforeach()
  endforeach()
endfunction()

# The core is what tools/test runs with assertions: the unit tests, the programs, and these suites.
set(core "/(abi|differential|fuzz|histories|ir|prolog)/CMakeLists.txt$")
file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
if(MJ_TESTS STREQUAL "core")
  list(FILTER suites INCLUDE REGEX "${core}")
elseif(MJ_TESTS STREQUAL "product")
  list(FILTER suites EXCLUDE REGEX "${core}")
endif()
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()
if(MJ_TESTS STREQUAL "product")
  return()
endif()

mj_add_programs("${CMAKE_CURRENT_SOURCE_DIR}/programs")
# The plugin is built first, against an installed tree; see install/.
mj_add_programs("${PROJECT_SOURCE_DIR}/examples" plugin)

# No sanitizer run takes these, and they are long to compile.
if(MJ_SANITIZE)
  return()
endif()
find_package(GTest REQUIRED)
include(GoogleTest)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cc)
add_executable(unit-tests ${sources})
target_link_libraries(unit-tests PRIVATE mj_engine GTest::gmock GTest::gtest_main)
# Optimising GoogleTest's macros would take longer than the tests do.
target_compile_options(unit-tests PRIVATE -O0)
gtest_discover_tests(unit-tests TEST_PREFIX unit/ NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST
                     DISCOVERY_TIMEOUT 60)
