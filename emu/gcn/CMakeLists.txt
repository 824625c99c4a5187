lockstep_library(lockstep_emu_gcn FOLDERS . alu hazard memory USES lockstep_emu_engine)
target_link_libraries(lockstep_emu PUBLIC lockstep_emu_gcn)
lockstep_tests(emu_gcn_tests FOLDERS tests USES lockstep_emu)
