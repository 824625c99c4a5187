lockstep_library(lockstep_compiler_mir FOLDERS . USES lockstep_compiler_ir)
