# -DMJ_SANITIZE=address builds with AddressSanitizer, UBSan and coverage for libFuzzer.
# -DMJ_SANITIZE=thread builds with ThreadSanitizer.
set(MJ_SANITIZE "" CACHE STRING "The sanitizers to build with: address, thread, or none if empty")

if(MJ_SANITIZE STREQUAL "address")
  set(sanitizers -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all)
  # Generated code carries no signatures, and modules hide their type information.
  list(APPEND sanitizers -fno-sanitize=function,vptr)
  # The machine measures its depth on the real stack, and the calling convention of its entries
  # leaves no register for a frame of dynamic size.
  set(tuning -fsanitize-address-use-after-return=never "SHELL:-mllvm -asan-stack-dynamic-alloca=0"
             -fsanitize-address-outline-instrumentation)
elseif(MJ_SANITIZE STREQUAL "thread")
  set(sanitizers -fsanitize=thread)
elseif(MJ_SANITIZE)
  message(FATAL_ERROR "MJ_SANITIZE is `${MJ_SANITIZE}`, and must be address or thread")
endif()

if(MJ_SANITIZE)
  # A shared runtime, so that plugins link with no symbol left undefined.
  execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=libclang_rt.asan-x86_64.so
                  OUTPUT_VARIABLE runtime COMMAND_ERROR_IS_FATAL ANY)
  cmake_path(GET runtime PARENT_PATH runtimes)
  # LLVM's archives are not instrumented, and its inline functions must agree with them.
  set(ours "$<NOT:$<STREQUAL:$<TARGET_PROPERTY:NAME>,metta-jit-llvm>>")
  add_compile_options("$<${ours}:-O1;-gline-tables-only;${sanitizers};${tuning}>")
  add_link_options("$<${ours}:${sanitizers};-shared-libsan;LINKER:-rpath,${runtimes}>")
endif()
