# The scripts' own expectations hold on every target, with either allocator and each debug switch.
if(LOCKSTEP_TESTS)
  foreach(allocator ssa graph)
    foreach(debug "" spill-all full-sync full-nop no-sched no-opt)
      string(JOIN _ name shaders ${allocator} ${debug})
      add_test(NAME ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
               COMMAND lockstep run shaders --reference none --allocator ${allocator} --debug "${debug}")
    endforeach()
  endforeach()
endif()
