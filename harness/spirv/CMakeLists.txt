lockstep_library(lockstep_harness_spirv FOLDERS . USES lockstep_support SPIRV-Headers::SPIRV-Headers)
target_compile_options(lockstep_harness_spirv PRIVATE -O1)
