lockstep_library(lockstep_harness_fuzz FOLDERS . USES lockstep_harness_gate)
