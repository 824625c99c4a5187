lockstep_library(lockstep_isa_gcn FOLDERS text APART . USES lockstep_isa_common)
target_link_libraries(lockstep_isa PUBLIC lockstep_isa_gcn)
lockstep_tests(isa_gcn_tests FOLDERS tests USES lockstep_isa_gcn)
