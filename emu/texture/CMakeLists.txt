lockstep_library(lockstep_emu_texture FOLDERS . blocks USES lockstep_isa_common hwy::hwy)
lockstep_tests(emu_texture_tests FOLDERS tests USES lockstep_emu_texture)
target_compile_definitions(lockstep_emu_texture PUBLIC "HWY_DISABLED_TARGETS=(${LOCKSTEP_UNUSED_VECTORS})")
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  # Highway marks its NEON functions so, and GCC inlines them only into code that is marked alike.
  # No such instruction is used.
  target_compile_options(lockstep_emu_texture PUBLIC -march=armv8-a+crypto)
endif()
