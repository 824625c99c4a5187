lockstep_library(lockstep_emu_gen FOLDERS . hazard USES lockstep_emu_engine)
target_link_libraries(lockstep_emu PUBLIC lockstep_emu_gen)
lockstep_tests(emu_gen_tests FOLDERS tests USES lockstep_emu)
