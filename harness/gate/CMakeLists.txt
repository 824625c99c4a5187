lockstep_library(lockstep_harness_gate FOLDERS .
  USES lockstep_harness_process lockstep_harness_runner lockstep_harness_report lockstep_isa PkgConfig::re2)
target_compile_options(lockstep_harness_gate PRIVATE -O1)
