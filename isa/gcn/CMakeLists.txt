lockstep_library(lockstep_isa_gcn FOLDERS . USES lockstep_isa_common)
