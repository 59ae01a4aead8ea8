# Each shared library costs the command a tenth of a millisecond or more at every start, and
# Abseil is dozens of them, so these come from the static archives of the same packages.
function(mj_static_library target)
  add_library(${target} INTERFACE)
  foreach(name IN LISTS ARGN)
    find_library(MJ_ARCHIVE_${name} "lib${name}.a" REQUIRED)
    target_link_libraries(${target} INTERFACE "${MJ_ARCHIVE_${name}}")
  endforeach()
endfunction()

mj_static_library(
  mj_abseil absl_raw_hash_set absl_hash absl_city absl_low_level_hash absl_str_format_internal
  absl_strings absl_strings_internal absl_int128 absl_throw_delegate absl_raw_logging_internal)
mj_static_library(mj_re2 re2)
mj_static_library(mj_zlib z)
find_library(MJ_GMP gmp REQUIRED)
