file(GLOB shipped CONFIGURE_DEPENDS library/*.metta)
set(embedded "${PROJECT_BINARY_DIR}/generated/frontend/library.inc")
add_custom_command(
  OUTPUT "${embedded}"
  COMMAND "${CMAKE_COMMAND}" "-DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}/library" "-DOUTPUT=${embedded}"
          -P "${PROJECT_SOURCE_DIR}/cmake/EmbedLibrary.cmake"
  DEPENDS ${shipped} "${PROJECT_SOURCE_DIR}/cmake/EmbedLibrary.cmake"
  VERBATIM)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_library(mj_frontend STATIC ${sources} "${embedded}")
target_link_libraries(mj_frontend PUBLIC mj_ir PRIVATE mj_re2 mj_zlib)
