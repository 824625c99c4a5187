# What the passes and the back ends share with the compiler's entry point, which calls them.
add_library(lockstep_compiler_base STATIC options.cpp pipeline.cpp)
target_link_libraries(lockstep_compiler_base PUBLIC lockstep_isa_common)

add_subdirectory(ir)
add_subdirectory(opt)
add_subdirectory(frontend)
add_subdirectory(mir)
add_subdirectory(schedule)
add_subdirectory(regalloc)
add_subdirectory(common)
add_subdirectory(adreno)
add_subdirectory(gcn)
add_subdirectory(gen)

add_library(lockstep_compiler STATIC compiler.cpp)
target_link_libraries(lockstep_compiler PUBLIC lockstep_compiler_frontend lockstep_compiler_gcn
  lockstep_compiler_gen lockstep_compiler_adreno)
add_subdirectory(benchmarks)
add_subdirectory(fuzz)
