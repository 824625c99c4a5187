add_subdirectory(texture)
lockstep_library(lockstep_emu_core FOLDERS core hazard USES lockstep_isa)
lockstep_library(lockstep_emu_engine
  FOLDERS lanes/ir lanes/passes lanes/kernels lanes/run lanes/jit launch raster timing
  USES lockstep_emu_core lockstep_emu_texture hwy::hwy xbyak::xbyak TBB::tbb)

# All of the emulator.
lockstep_library(lockstep_emu FOLDERS . USES lockstep_emu_engine)
add_subdirectory(adreno)
add_subdirectory(gen)
add_subdirectory(gcn)
lockstep_tests(emu_tests FOLDERS tests USES lockstep_emu)
