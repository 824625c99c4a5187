cmake_minimum_required(VERSION 3.25)
project(Cycles LANGUAGES C CXX)

set(LOCKSTEP_GIT_URL "" CACHE STRING "Build Lockstep from here, in place of an installed one")
if(LOCKSTEP_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(Lockstep GIT_REPOSITORY ${LOCKSTEP_GIT_URL} GIT_TAG HEAD)
  FetchContent_MakeAvailable(Lockstep)
else()
  find_package(Lockstep REQUIRED)
endif()

add_executable(cycles cycles.cpp)
target_link_libraries(cycles PRIVATE Lockstep::compiler Lockstep::glsl Lockstep::emu)

enable_testing()
add_test(NAME cycles COMMAND cycles)
lockstep_add_tests(shaders --reference none)
