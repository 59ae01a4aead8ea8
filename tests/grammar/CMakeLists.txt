# Without SWI-Prolog the build goes on, and these tests fail by name.
find_program(MJ_SWIPL_COMMAND swipl)
add_executable(reader-dump dump.cc)
target_link_libraries(reader-dump PRIVATE mj_frontend_reader)
foreach(corpus IN ITEMS repository awkward terms numbers)
  add_test(NAME "grammar/${corpus}"
           COMMAND "${MJ_PYTHON}" "${CMAKE_CURRENT_SOURCE_DIR}/differential.py"
                   $<TARGET_FILE:reader-dump> "${MJ_SWIPL_COMMAND}" ${corpus})
endforeach()
