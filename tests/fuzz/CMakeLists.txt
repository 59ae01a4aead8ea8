# With MJ_SANITIZE=address each NAME_fuzzer.cc is a libFuzzer target. In any other build it only
# replays the files that it is given. Either way its test runs the inputs in NAME/.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *_fuzzer.cc)
add_library(mj_replay STATIC EXCLUDE_FROM_ALL replay.cc)
foreach(source IN LISTS sources)
  string(REPLACE _fuzzer.cc "" name ${source})
  add_executable(fuzz-${name} ${source})
  target_link_libraries(fuzz-${name} PRIVATE mj_engine mj_zlib)
  if(MJ_SANITIZE STREQUAL "address")
    # The shared runtime must be loaded first, and libFuzzer would put the C++ library before it.
    target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer -static-libsan)
  else()
    target_link_libraries(fuzz-${name} PRIVATE mj_replay)
  endif()
  file(GLOB inputs CONFIGURE_DEPENDS ${name}/*)
  add_test(NAME fuzz/${name} COMMAND fuzz-${name} ${inputs})
endforeach()
