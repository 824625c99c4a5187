cmake_minimum_required(VERSION 3.25)
project(Cycles LANGUAGES C CXX)

find_package(Lockstep REQUIRED)

add_executable(cycles cycles.cpp)
target_link_libraries(cycles PRIVATE Lockstep::compiler Lockstep::glsl Lockstep::emu)

enable_testing()
add_test(NAME cycles COMMAND cycles)
lockstep_add_tests(shaders --reference none)
