# A project of its own, which needs an installed metta-jit:
#   cmake -S . -B build && cmake --build build && metta-jit -L build routes.metta
cmake_minimum_required(VERSION 3.20)
project(geography C)
find_package(metta-jit 0.1 REQUIRED)

add_library(geography MODULE geography.c)
set_target_properties(geography PROPERTIES PREFIX "")
target_link_libraries(geography PRIVATE metta-jit::plugin m)
