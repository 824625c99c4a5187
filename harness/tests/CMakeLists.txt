if(LOCKSTEP_TESTS)
  lockstep_tests(harness_program_tests END_TO_END FOLDERS . USES lockstep_harness_stats)
  add_dependencies(harness_program_tests lockstep harness_driver_tests)
endif()
