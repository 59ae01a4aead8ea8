add_executable(fork-test fork.c)
target_link_libraries(fork-test PRIVATE mj_library)
add_test(NAME fork COMMAND fork-test)
set_tests_properties(fork PROPERTIES TIMEOUT 60)
