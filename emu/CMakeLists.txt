add_subdirectory(texture)
lockstep_library(lockstep_emu_core FOLDERS core hazard USES lockstep_isa)
if(NOT LOCKSTEP_HAS_JIT)
  set_source_files_properties(lanes/jit/emit.cpp lanes/jit/instructions.cpp lanes/jit/loads.cpp
    PROPERTIES HEADER_FILE_ONLY ON)
endif()
lockstep_library(lockstep_emu_engine
  FOLDERS lanes/ir lanes/passes lanes/kernels lanes/run lanes/jit launch raster raster/chain raster/fragment timing
  USES lockstep_emu_core lockstep_emu_texture hwy::hwy TBB::tbb)
if(LOCKSTEP_HAS_JIT)
  target_link_libraries(lockstep_emu_engine PRIVATE $<BUILD_INTERFACE:xbyak::xbyak>)
endif()

# All of the emulator.
lockstep_library(lockstep_emu FOLDERS . USES lockstep_emu_engine)
add_subdirectory(adreno)
add_subdirectory(gen)
add_subdirectory(gcn)
lockstep_tests(emu_tests FOLDERS tests USES lockstep_emu)
