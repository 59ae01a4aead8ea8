add_test(NAME prolog/absent COMMAND "${MJ_PYTHON}" "${CMAKE_CURRENT_SOURCE_DIR}/process_test.py"
                                    $<TARGET_FILE:metta-jit> Absent)
if(NOT TARGET metta-prolog)
  return()
endif()

mj_add_programs("${CMAKE_CURRENT_SOURCE_DIR}/prolog_programs")
add_test(NAME prolog/process COMMAND "${MJ_PYTHON}" "${CMAKE_CURRENT_SOURCE_DIR}/process_test.py"
                                     $<TARGET_FILE:metta-jit> Present)
