# Writes OUTPUT, the definition of AbiVersion(), from the contents of SOURCES.
foreach(source IN LISTS SOURCES)
  file(SHA256 "${source}" digest)
  string(SHA256 all "${all}${digest}")
endforeach()
string(SUBSTRING "${all}" 0 8 version)
file(WRITE "${OUTPUT}"
     "#include \"jit/aot/abi.h\"\n\nuint32_t mj::aot::AbiVersion() { return 0x${version}; }\n")
