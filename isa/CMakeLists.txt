lockstep_library(lockstep_isa_common FOLDERS common USES lockstep_support)
lockstep_library(lockstep_isa FOLDERS . USES lockstep_isa_common)
add_subdirectory(gcn)
add_subdirectory(gen)
