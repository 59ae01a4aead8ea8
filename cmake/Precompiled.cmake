# Parsing the standard library and Abseil is half of the time of a build, so it is done once.
target_precompile_headers(
  mj_runtime PRIVATE <absl/cleanup/cleanup.h> <absl/container/flat_hash_map.h>
  <absl/container/flat_hash_set.h> <absl/container/inlined_vector.h> <absl/container/node_hash_map.h>
  <absl/functional/function_ref.h> <absl/strings/str_cat.h> <absl/strings/str_format.h> <algorithm>
  <atomic> <chrono> <condition_variable> <deque> <filesystem> <functional> <map> <memory>
  <memory_resource> <mutex> <optional> <random> <span> <string> <thread> <vector>)
foreach(target mj_ir mj_frontend mj_jit mj_seams)
  target_precompile_headers(${target} REUSE_FROM mj_runtime)
endforeach()
target_compile_options(mj_runtime PRIVATE "SHELL:-Xclang -fno-pch-timestamp")
