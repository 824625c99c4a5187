lockstep_library(lockstep_harness_mutants FOLDERS . USES lockstep_harness_gate PkgConfig::re2)
target_compile_options(lockstep_harness_mutants PRIVATE -O1)

if(LOCKSTEP_TESTS)
  add_executable(lockstep_mutants main/main.cpp)
  target_compile_options(lockstep_mutants PRIVATE -O0)
  target_link_libraries(lockstep_mutants PRIVATE lockstep_harness_mutants CLI11::CLI11)
  add_dependencies(lockstep_mutants lockstep_icd)
  add_test(NAME mutants WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
           COMMAND lockstep_mutants --each 6 --least 90 examples/blur.comp examples/mesh.vert
                   examples/mesh.frag shaders/graphics/perspective.amber shaders/compute/matrices.amber)
endif()
