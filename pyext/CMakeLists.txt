# Python, both ways. `bridge/` is what they share, `plugin/` brings Python into the command, and
# `module/` with `metta/` is the package.
option(MJ_PYTHON_MODULE "Build the package `metta`, which needs nanobind" OFF)

if(MJ_PYTHON_MODULE AND NOT SKBUILD)
  set(Python_EXECUTABLE "${PROJECT_BINARY_DIR}/venv/bin/python")
endif()
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

# Writes a header in which a Python file's text is a constant.
function(mj_embed_python source header constant)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  file(READ ${source} text)
  file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/generated/${header}" @ONLY
       CONTENT "constexpr const char* @constant@ = R\"python(@text@)python\";\n")
endfunction()
mj_embed_python(bridge/support.py python_support.h kSupportSource)
mj_embed_python(plugin/lifetime.py python_lifetime.h kLifetimeSource)

add_compile_definitions(MJ_VERSION="${PROJECT_VERSION}")

add_library(mj_python_bridge OBJECT bridge/calls.cc bridge/convert.cc bridge/host.cc
                                    bridge/objects.cc)
add_library(metta-python-bridge MODULE plugin/embedded.cc)
foreach(target mj_python_bridge metta-python-bridge)
  target_compile_definitions(${target} PRIVATE Py_LIMITED_API=0x030B0000)
  target_link_libraries(${target} PRIVATE Python::Module)
endforeach()
target_link_libraries(metta-python-bridge PRIVATE mj_python_bridge)
set_target_properties(metta-python-bridge PROPERTIES PREFIX "")

mj_add_plugin(python plugin/launcher.cc)
add_dependencies(metta-python metta-python-bridge)
# So that the command has py-call however it is built.
add_dependencies(metta-jit metta-python)
mj_ship(TARGETS metta-python metta-python-bridge)
mj_ship(FILES plugin/python.metta INTO metta-extensions)

if(NOT MJ_PYTHON_MODULE)
  return()
endif()

execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS module/*.cc)
nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(_core PRIVATE mj_python_bridge mj_sql mj_library)

# build/python is the package as it is installed, with links to the sources.
set(package "${PROJECT_BINARY_DIR}/python/metta")
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${package}"
                                       INSTALL_RPATH "$ORIGIN/native")
file(MAKE_DIRECTORY "${package}")
file(GLOB entries CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/metta" metta/*)
list(REMOVE_ITEM entries __pycache__)
foreach(entry IN LISTS entries)
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/metta/${entry}" "${package}/${entry}" SYMBOLIC)
endforeach()
add_custom_target(metta-python-package DEPENDS _core)

add_executable(mj_wheel_command wheel_command.c)
set_target_properties(mj_wheel_command PROPERTIES OUTPUT_NAME metta-jit
                                                  RUNTIME_OUTPUT_DIRECTORY wheel)
target_compile_definitions(
  mj_wheel_command PRIVATE MJ_PYTHON="python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}")

if(SKBUILD)
  install(TARGETS _core DESTINATION metta COMPONENT python)
  install(TARGETS mj_wheel_command DESTINATION "${SKBUILD_SCRIPTS_DIR}" COMPONENT python)
endif()
