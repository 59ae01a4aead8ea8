# The library for embedding, and the shipped plugins. Those see the public header alone, from the
# place where it is installed: include/metta.h.
set(header "${PROJECT_SOURCE_DIR}/seams/abi/metta.h")
configure_file("${header}" "${PROJECT_BINARY_DIR}/include/metta.h" COPYONLY)
add_library(mj_header INTERFACE)
target_include_directories(mj_header INTERFACE "${PROJECT_BINARY_DIR}/include")

# mj_get_api is its one export, and pulls in all the rest.
file(CONFIGURE OUTPUT library.c CONTENT "#include <metta.h>\n")
add_library(mj_library SHARED "${CMAKE_CURRENT_BINARY_DIR}/library.c")
set_target_properties(mj_library PROPERTIES OUTPUT_NAME metta-jit)
set_target_properties(mj_library PROPERTIES LINKER_LANGUAGE CXX)
# Debian's static archives are not position-independent, so this takes the engine's archives without
# their dependencies, and the shared libraries in their place.
get_property(archives GLOBAL PROPERTY MJ_ARCHIVES)
foreach(part IN LISTS archives)
  add_dependencies(mj_library ${part})
  target_link_libraries(mj_library PRIVATE $<TARGET_FILE:${part}>)
  set_property(TARGET mj_library APPEND PROPERTY LINK_DEPENDS $<TARGET_FILE:${part}>)
endforeach()
target_link_libraries(
  mj_library
  PUBLIC mj_header
  PRIVATE absl_raw_hash_set absl_hash absl_city absl_low_level_hash absl_str_format_internal
          absl_strings absl_strings_internal absl_int128 absl_throw_delegate
          absl_raw_logging_internal re2 utf8proc csv md z "${MJ_GMP}" ${CMAKE_DL_LIBS} Threads::Threads)
target_link_options(mj_library PRIVATE -Wl,--undefined=mj_get_api,--no-undefined
                    "-Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")

# Builds metta-NAME.so, which `(library NAME)` finds beside the engine.
function(mj_add_plugin name)
  add_library(metta-${name} MODULE ${ARGN})
  set_target_properties(metta-${name} PROPERTIES PREFIX "" C_VISIBILITY_PRESET hidden)
  target_link_libraries(metta-${name} PRIVATE mj_header)
  target_link_options(metta-${name} PRIVATE -Wl,--no-undefined)
endfunction()

# Ships FILE as the control file of the extension NAME, which says what loads it on first use.
function(mj_add_control name file)
  configure_file("${file}" "${CMAKE_CURRENT_BINARY_DIR}/control/${name}.metta" COPYONLY)
  mj_ship(FILES "${CMAKE_CURRENT_BINARY_DIR}/control/${name}.metta" INTO metta-extensions)
endfunction()

mj_add_plugin(example example/example.c)

# The rules of a bridge to SQL tables, for the SQLite plugin and the Python module.
add_library(mj_sql OBJECT sql/bridge.cc sql/tables.cc)
target_link_libraries(mj_sql PRIVATE mj_header)

find_library(MJ_SQLITE sqlite3 REQUIRED)
mj_add_plugin(sqlite sqlite/atoms.cc sqlite/bridge.cc sqlite/database.cc sqlite/lock_file.cc
              sqlite/patterns.cc sqlite/plugin.cc sqlite/vfs.cc)
# SQLite keeps a pointer to its VFS, so it stays loaded.
target_link_options(metta-sqlite PRIVATE -Wl,-z,nodelete)
target_link_libraries(metta-sqlite PRIVATE mj_sql "${MJ_SQLITE}")

find_library(MJ_HIREDIS hiredis REQUIRED)
mj_add_plugin(redis redis/connection.cc redis/plugin.cc redis/space.cc)
target_link_libraries(metta-redis PRIVATE "${MJ_HIREDIS}")

add_subdirectory(prolog)
