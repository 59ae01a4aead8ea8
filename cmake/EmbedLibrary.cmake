# Writes each file of FOLDER to OUTPUT as {"name", "text"}, for frontend/library.cc.
file(GLOB files "${FOLDER}/*.metta")
set(rows "")
foreach(file IN LISTS files)
  get_filename_component(name "${file}" NAME_WE)
  file(READ "${file}" text)
  string(APPEND rows "{\"${name}\", R\"metta(${text})metta\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "${rows}")
