mj_add_folder(jit/interpreter USES frontend/translate)
mj_add_folder(jit/backend USES ir/code runtime/builtins)
mj_add_folder(jit/tiering USES jit/backend jit/interpreter)
mj_add_folder(jit/aot USES jit/backend jit/interpreter frontend/driver LINKS mj_zlib)

set(toolchain "${CMAKE_SYSTEM_PROCESSOR} ${CMAKE_CXX_COMPILER_VERSION} ${CMAKE_CXX_FLAGS}")
add_custom_command(
  OUTPUT abi.cc DEPENDS aot/abi.cmake DEPFILE abi.cc.d VERBATIM
  COMMAND "${CMAKE_COMMAND}" "-DROOT=${PROJECT_SOURCE_DIR}" -DOUTPUT=abi.cc
          "-DTOOLCHAIN=${toolchain} $<TARGET_PROPERTY:mj_common,INTERFACE_COMPILE_DEFINITIONS>"
          -P "${CMAKE_CURRENT_SOURCE_DIR}/aot/abi.cmake")

target_sources(mj_jit_aot PRIVATE abi.cc)

# LLVM lives in a module, linked statically and hidden: a program that never gets hot does not
# load it, and it cannot clash with another LLVM in the process.
find_program(MJ_LLVM_CONFIG llvm-config-19 REQUIRED)
function(mj_llvm_config variable)
  execute_process(COMMAND "${MJ_LLVM_CONFIG}" ${ARGN} OUTPUT_VARIABLE words COMMAND_ERROR_IS_FATAL ANY)
  separate_arguments(words UNIX_COMMAND "${words}")
  set(${variable} ${words} PARENT_SCOPE)
endfunction()
mj_llvm_config(llvm_headers --includedir)
mj_llvm_config(llvm_archives --link-static --libfiles orcjit native perfjitevents
               scalaropts instcombine)
list(FILTER llvm_archives EXCLUDE REGEX "Polly")

file(GLOB sources CONFIGURE_DEPENDS llvm/*.cc)
add_library(metta-jit-llvm MODULE ${sources})
target_include_directories(metta-jit-llvm SYSTEM PRIVATE ${llvm_headers})
target_compile_options(metta-jit-llvm PRIVATE -O1)
target_link_libraries(metta-jit-llvm PRIVATE ${llvm_archives} z zstd Threads::Threads)
target_link_options(
  metta-jit-llvm PRIVATE "-Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/llvm/exports.map"
  -Wl,--wrap=__cxa_atexit,-Bsymbolic,-z,defs,-z,pack-relative-relocs,-s)
set_property(GLOBAL APPEND_STRING PROPERTY MJ_USES "jit/llvm jit/backend\n")
