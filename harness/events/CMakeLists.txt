lockstep_library(lockstep_harness_events FOLDERS . USES lockstep_emu_engine)
