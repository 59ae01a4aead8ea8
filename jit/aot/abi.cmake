# Writes OUTPUT, the definition of AbiVersion(). It is a digest of TOOLCHAIN and of every source of
# the engine below ROOT, since any of them may decide a layout that native code has built in.
set(digest "${TOOLCHAIN}")
set(rule "${OUTPUT}:")
foreach(folder runtime ir frontend jit seams library engine)
  set(tree "${ROOT}/${folder}")
  file(GLOB_RECURSE sources "${tree}/*.h" "${tree}/*.cc" "${tree}/*.def")
  foreach(source IN LISTS sources)
    file(SHA256 "${source}" contents)
    string(SHA256 digest "${digest}${contents}")
    string(REPLACE " " "\\ " source "${source}")
    string(APPEND rule " ${source}")
  endforeach()
endforeach()
string(SUBSTRING "${digest}" 0 8 version)
file(WRITE "${OUTPUT}"
     "#include \"jit/aot/abi.h\"\n\nuint32_t mj::aot::AbiVersion() { return 0x${version}; }\n")
file(WRITE "${OUTPUT}.d" "${rule}\n")
