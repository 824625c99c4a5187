lockstep_library(lockstep_isa_gen FOLDERS . USES lockstep_isa_common)
