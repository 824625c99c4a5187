lockstep_library(lockstep_isa_gen APART . USES lockstep_isa_common)
target_link_libraries(lockstep_isa PUBLIC lockstep_isa_gen)
lockstep_tests(isa_gen_tests FOLDERS tests USES lockstep_isa_gen)
