cmake_minimum_required(VERSION 3.25)

# The calling convention of generated code needs Clang 19's preserve_none and musttail.
if(NOT DEFINED CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  set(CMAKE_CXX_COMPILER clang++-19)
  set(CMAKE_C_COMPILER clang-19)
endif()
project(metta-jit VERSION 0.2.0 LANGUAGES C CXX)

set(MJ_TESTS ON CACHE STRING "The tests to build: ON, OFF, or one half, `core` or `product`")
option(MJ_ASSERTIONS "Check the engine's invariants as it runs" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

find_program(CCACHE ccache)
if(CCACHE)
  # Without these it caches nothing that uses a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros "${CCACHE}")
endif()

# No fused multiply-add: floats agree bit for bit across tiers.
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers -Wno-deprecated
                    -ffp-contract=off -ffunction-sections -fdata-sections)
# An engine's threads may still be running while its host exits.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fno-c++-static-destructors>)
add_link_options(-fuse-ld=lld-19 -Wl,--gc-sections,--as-needed)
include_directories("${PROJECT_SOURCE_DIR}" "${PROJECT_BINARY_DIR}/generated")

find_package(Threads REQUIRED)
include(cmake/StaticLibraries.cmake)
include(cmake/Sanitize.cmake)
include(cmake/Ship.cmake)

include(cmake/Folders.cmake)

add_subdirectory(runtime)
add_subdirectory(ir)
add_subdirectory(frontend)
add_subdirectory(jit)
add_subdirectory(seams)
add_subdirectory(library)
add_subdirectory(engine)
add_subdirectory(tools)
add_subdirectory(plugins)
include(cmake/Install.cmake)

add_subdirectory(pyext)

if(MJ_TESTS)
  enable_testing()
  add_subdirectory(tests)
  if(NOT MJ_TESTS STREQUAL "core")
    add_subdirectory(benchmarks)
  endif()
endif()
