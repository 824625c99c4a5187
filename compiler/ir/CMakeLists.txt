lockstep_library(lockstep_compiler_ir FOLDERS . USES lockstep_isa_common)
