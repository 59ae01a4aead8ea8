mj_add_plugin(probe probe.c)
mj_add_plugin(guest guest.c)
mj_add_programs("${CMAKE_CURRENT_SOURCE_DIR}/plugin_programs")

add_executable(embedding-test embedding.c)
target_link_libraries(embedding-test PRIVATE mj_library)
add_executable(hosting-test hosting.c)
target_link_libraries(hosting-test PRIVATE mj_library Threads::Threads)
foreach(mode off eager gc-stress)
  add_test(NAME abi/hosting/${mode}
           COMMAND hosting-test ${mode} "${CMAKE_CURRENT_SOURCE_DIR}/plugin_programs/parts")
  add_test(NAME abi/embedding/${mode} COMMAND embedding-test ${mode} $<TARGET_FILE:metta-example>)
endforeach()

add_test(NAME abi/files COMMAND "${MJ_PYTHON}" "${CMAKE_CURRENT_SOURCE_DIR}/files_test.py"
                                $<TARGET_FILE:metta-jit>)

# Plugins can reach the engine only through the table.
add_test(NAME abi/exports COMMAND "${CMAKE_NM}" --dynamic --defined-only $<TARGET_FILE:mj_library>)
set_tests_properties(abi/exports PROPERTIES PASS_REGULAR_EXPRESSION "^[0-9a-f]+ T mj_get_api\n$")

foreach(suite alike sqlite bridge redis)
  add_test(NAME abi/databases/${suite}
           COMMAND "${MJ_PYTHON}" "${CMAKE_CURRENT_SOURCE_DIR}/databases/${suite}_test.py"
                   $<TARGET_FILE:metta-jit>)
endforeach()
