lockstep_library(lockstep_harness_referee FOLDERS . arithmetic checks interface translate
                 USES lockstep_harness_spirv lockstep_emu_engine)
# Only the checks run for each lane.
file(GLOB translation CONFIGURE_DEPENDS *.cpp arithmetic/*.cpp interface/*.cpp translate/*.cpp)
set_property(SOURCE ${translation} APPEND PROPERTY COMPILE_OPTIONS -O1)
