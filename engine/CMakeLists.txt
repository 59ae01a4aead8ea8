get_property(all GLOBAL PROPERTY MJ_FOLDERS)
mj_add_folder(engine USES ${all})
add_dependencies(mj_engine metta-jit-llvm)

get_property(uses GLOBAL PROPERTY MJ_USES)
file(WRITE "${PROJECT_BINARY_DIR}/folders.txt" "${uses}")

# Each .metta file as {"name", "text"}, for features.cc.
get_property(files GLOBAL PROPERTY MJ_EMBEDDED)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
foreach(file IN LISTS files)
  cmake_path(GET file STEM name)
  file(READ "${file}" text)
  string(APPEND rows "{\"${name}\", R\"metta(${text})metta\"},\n")
endforeach()
file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/generated/engine/embedded.inc" CONTENT "@rows@" @ONLY)
