lockstep_library(lockstep_harness_referee FOLDERS . arithmetic checks interface translate
                 USES lockstep_harness_spirv lockstep_emu_engine)
# Only the checks run for each lane.
lockstep_sources(translation . arithmetic interface translate)
set_source_files_properties(${translation} PROPERTIES COMPILE_OPTIONS -O1)
