lockstep_library(lockstep_harness_exec FOLDERS . USES lockstep_harness_stats)
target_compile_options(lockstep_harness_exec PRIVATE -O1)
