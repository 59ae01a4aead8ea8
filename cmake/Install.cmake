# What `cmake --install` and `cpack` deliver. No installed file names the prefix.
include(CMakePackageConfigHelpers)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME system)
set(staged "${PROJECT_BINARY_DIR}/package")

mj_ship(TARGETS metta-jit mj_library metta-jit-llvm metta-sqlite metta-redis metta-example)

# Installs in FOLDER a relative link to the engine's file of that name.
function(mj_install_link folder name)
  file(RELATIVE_PATH target "/${folder}" "/${MJ_ENGINE_DIR}/${name}")
  file(MAKE_DIRECTORY "${staged}")
  file(CREATE_LINK "${target}" "${staged}/${name}" SYMBOLIC)
  install(FILES "${staged}/${name}" DESTINATION "${folder}")
endfunction()
mj_install_link("${CMAKE_INSTALL_BINDIR}" metta-jit)
mj_install_link("${CMAKE_INSTALL_LIBDIR}" libmetta-jit.so)

install(FILES seams/abi/metta.h TYPE INCLUDE)
install(FILES docs/metta-jit.1 DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN metta-jit.1 EXCLUDE)

set(folder "${CMAKE_INSTALL_LIBDIR}/cmake/metta-jit")
file(RELATIVE_PATH MJ_TO_PREFIX "/${folder}" /)
configure_file(cmake/metta-jit-config.cmake.in "${staged}/metta-jit-config.cmake" @ONLY)
write_basic_package_version_file("${staged}/metta-jit-config-version.cmake"
                                 COMPATIBILITY SameMajorVersion)
install(FILES "${staged}/metta-jit-config.cmake" "${staged}/metta-jit-config-version.cmake"
        DESTINATION "${folder}")

set(folder "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
file(RELATIVE_PATH MJ_TO_PREFIX "/${folder}" /)
string(REGEX REPLACE "/$" "" MJ_TO_PREFIX "${MJ_TO_PREFIX}")
configure_file(cmake/metta-jit.pc.in "${staged}/metta-jit.pc" @ONLY)
install(FILES "${staged}/metta-jit.pc" DESTINATION "${folder}")

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The metta-jit project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "MeTTa runtime that compiles hot equations to native code")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "The metta-jit command, the library for embedding, the C header and the plugins.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION interpreters)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# `compile` runs its linker.
set(CPACK_DEBIAN_PACKAGE_DEPENDS binutils)
set(CPACK_STRIP_FILES ON)
include(CPack)
