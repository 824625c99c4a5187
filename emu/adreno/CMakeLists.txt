lockstep_library(lockstep_emu_adreno FOLDERS . hazard USES lockstep_emu_engine)
target_link_libraries(lockstep_emu PUBLIC lockstep_emu_adreno)
lockstep_tests(emu_adreno_tests FOLDERS tests USES lockstep_emu)
