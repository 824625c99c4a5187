lockstep_sources(sources .)
add_executable(lockstep ${sources})
target_link_libraries(lockstep PRIVATE lockstep_harness_fuzz lockstep_harness_exec lockstep_emu CLI11::CLI11)
add_dependencies(lockstep lockstep_icd lockstep_shim)
# Nothing here is hot, and CLI11 takes three times as long to compile when it is optimized.
target_compile_options(lockstep PRIVATE -O0)
target_compile_definitions(lockstep PRIVATE LOCKSTEP_VERSION="${PROJECT_VERSION}")
