# The engine looks for its modules and plugins beside the file that holds it. So they are installed
# in one folder, laid out as the build folder is, and that folder can be moved.
include(GNUInstallDirs)
set(MJ_ENGINE_DIR "${CMAKE_INSTALL_LIBDIR}/metta-jit"
    CACHE STRING "Where the engine and its plugins are installed, below the prefix")

# Builds all that is shipped: the command, the library, the LLVM module and the plugins.
add_custom_target(engine)

# mj_ship([TARGETS target...] [FILES file...] [INTO subfolder])
# Installs them beside the engine, in the component `engine`. FILES are copied to the build too.
function(mj_ship)
  cmake_parse_arguments(PARSE_ARGV 0 ship "" INTO "TARGETS;FILES")
  foreach(target IN LISTS ship_TARGETS)
    add_dependencies(engine ${target})
    # A search path would cost the command time at every start.
    get_target_property(type ${target} TYPE)
    if(NOT type STREQUAL EXECUTABLE)
      set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH "$ORIGIN")
      set_target_properties(${target} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON
                                                 BUILD_WITH_INSTALL_RPATH ON)
    endif()
    install(TARGETS ${target} DESTINATION "${MJ_ENGINE_DIR}/${ship_INTO}" COMPONENT engine)
  endforeach()
  foreach(file IN LISTS ship_FILES)
    cmake_path(GET file FILENAME name)
    configure_file("${file}" "${PROJECT_BINARY_DIR}/${ship_INTO}/${name}" COPYONLY)
    install(FILES "${file}" DESTINATION "${MJ_ENGINE_DIR}/${ship_INTO}" COMPONENT engine)
  endforeach()
endfunction()
