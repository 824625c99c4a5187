cmake_minimum_required(VERSION 3.25)
project(Lockstep VERSION 0.2.0 LANGUAGES C CXX)

option(LOCKSTEP_TESTS "Build the unit tests" ${PROJECT_IS_TOP_LEVEL})
option(LOCKSTEP_WERROR "Treat warnings as errors" OFF)
option(LOCKSTEP_SANITIZE "Build with ASan and UBSan" OFF)
option(LOCKSTEP_FUZZ "Build the libFuzzer programs; needs Clang" OFF)

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Parts.cmake)

add_subdirectory(support)
add_subdirectory(isa)
add_subdirectory(compiler)
add_subdirectory(emu)
add_subdirectory(harness)

include(cmake/Install.cmake)
