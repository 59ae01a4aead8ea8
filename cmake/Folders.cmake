# mj_add_folder(FOLDER [USES folder...] [LINKS library...])
#
# Makes the target of one folder of the engine: runtime/terms is mj_runtime_terms. Its files may
# include those of the folders that it USES, and of the folders that those use. The test `layout`
# checks that against folders.txt. Its .metta files are built into the engine.
function(mj_add_folder folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LINKS")
  string(REPLACE / _ target "mj_${folder}")
  file(GLOB sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${folder}/*.cc")
  file(GLOB programs CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${folder}/*.metta")
  list(TRANSFORM arg_USES REPLACE / _ OUTPUT_VARIABLE used)
  list(TRANSFORM used PREPEND mj_)
  foreach(other IN LISTS used)
    if(NOT TARGET ${other})
      message(FATAL_ERROR "${folder} uses ${other}, which must come before it")
    endif()
  endforeach()

  if(sources)
    add_library(${target} STATIC ${sources})
    target_link_libraries(${target} PUBLIC mj_common ${used} PRIVATE ${arg_LINKS})
    target_precompile_headers(${target} REUSE_FROM mj_precompiled)
    set_property(GLOBAL APPEND PROPERTY MJ_ARCHIVES ${target})
  else()
    add_library(${target} INTERFACE)
    target_link_libraries(${target} INTERFACE ${used})
  endif()
  set_property(GLOBAL APPEND PROPERTY MJ_FOLDERS ${folder})
  set_property(GLOBAL APPEND PROPERTY MJ_EMBEDDED ${programs})
  list(JOIN arg_USES " " uses)
  set_property(GLOBAL APPEND_STRING PROPERTY MJ_USES "${folder} ${uses}\n")
endfunction()

# What every folder is compiled with. The LLVM module and the plugins do not have it, and are the
# same with assertions and without.
add_library(mj_common INTERFACE)
target_link_libraries(mj_common INTERFACE mj_abseil "${MJ_GMP}" Threads::Threads ${CMAKE_DL_LIBS})
if(MJ_ASSERTIONS OR MJ_SANITIZE)
  target_compile_definitions(mj_common INTERFACE MJ_ASSERTIONS)
endif()

# Parsing the standard library and Abseil is half of the time of a build, so it is done once.
file(CONFIGURE OUTPUT precompiled.cc CONTENT "")
add_library(mj_precompiled OBJECT "${PROJECT_BINARY_DIR}/precompiled.cc")
target_link_libraries(mj_precompiled PRIVATE mj_common)
target_precompile_headers(
  mj_precompiled PRIVATE <absl/cleanup/cleanup.h> <absl/container/flat_hash_map.h>
  <absl/container/flat_hash_set.h> <absl/container/inlined_vector.h> <absl/container/node_hash_map.h>
  <absl/functional/function_ref.h> <absl/strings/str_cat.h> <absl/strings/str_format.h> <algorithm>
  <atomic> <chrono> <condition_variable> <deque> <filesystem> <functional> <map> <memory>
  <memory_resource> <mutex> <optional> <random> <span> <string> <thread> <vector>)
target_compile_options(mj_precompiled PRIVATE "SHELL:-Xclang -fno-pch-timestamp")
