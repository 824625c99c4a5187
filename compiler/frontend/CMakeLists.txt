# Only the command line and the runner take source text, so the driver links no glslang.
lockstep_library(lockstep_compiler_source FOLDERS source
  USES lockstep_support glslang::glslang glslang::SPIRV glslang::glslang-default-resource-limits
       SPIRV-Tools-static)
