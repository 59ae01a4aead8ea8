# The control file is shipped in any case, so that Prolog's forms can say what is missing.
mj_add_control(prolog control.metta)

find_path(MJ_SWIPL_INCLUDE SWI-Prolog.h PATHS /usr/lib/swi-prolog/include)
find_library(MJ_SWIPL swipl)
if(NOT MJ_SWIPL_INCLUDE OR NOT MJ_SWIPL)
  message(STATUS "No SWI-Prolog, so the Prolog extension is left out")
  return()
endif()

# The Prolog half is one module, and a string in the plugin. database.pl redefines what forms.pl
# calls, so it comes first.
set(parts services system errors callbacks seams providers compiling values registry database facts forms
          sandbox hosts twins sources)
set(text "")
foreach(part IN LISTS parts)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${part}.pl)
  file(READ ${part}.pl content)
  string(APPEND text "R\"prolog(${content})prolog\"\n")
endforeach()
file(GENERATE OUTPUT prolog_half.inc CONTENT "${text}")

mj_add_plugin(prolog compiling.cc from_prolog.cc functions.cc lanes.cc names.cc plugin.cc providers.cc query.cc
              services.cc signals.cc standard_streams.cc system.cc to_prolog.cc twin_table.cc twins.cc
              values.cc)
target_include_directories(metta-prolog SYSTEM PRIVATE "${MJ_SWIPL_INCLUDE}"
                                                       "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(metta-prolog PRIVATE "${MJ_SWIPL}" ${CMAKE_DL_LIBS} Threads::Threads)
# Prolog starts once and keeps pointers into the plugin, so an unload must not unmap it.
target_link_options(metta-prolog PRIVATE -Wl,-z,nodelete)
mj_ship(TARGETS metta-prolog)
