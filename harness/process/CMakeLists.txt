lockstep_library(lockstep_harness_process FOLDERS . USES lockstep_support)
