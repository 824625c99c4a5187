# Only the command line and the runner take source text, so the driver links no glslang.
lockstep_library(lockstep_compiler_source FOLDERS source
  USES lockstep_support glslang::glslang glslang::SPIRV glslang::glslang-default-resource-limits
       SPIRV-Tools-static)
# glslang's headers must see the library as it was built.
target_compile_definitions(lockstep_compiler_source PRIVATE ENABLE_HLSL)

# Tables of SPIR-V's names, for messages.
find_file(LOCKSTEP_SPIRV_HEADER spirv/unified1/spirv.h REQUIRED)
set(tables "")
foreach(kind Op Capability BuiltIn ExecutionModel StorageClass)
  file(STRINGS ${LOCKSTEP_SPIRV_HEADER} rows REGEX "^ +Spv${kind}[A-Za-z0-9_]+ = [0-9]+,")
  list(TRANSFORM rows REPLACE "Spv${kind}([A-Za-z0-9_]+) = ([0-9]+)" "{\\2, \"\\1\"}")
  list(JOIN rows "\n" rows)
  string(APPEND tables "constexpr NamedValue k${kind}Names[] = {\n${rows}\n};\n")
endforeach()
file(CONFIGURE OUTPUT spirv_names.inc CONTENT "${tables}")

lockstep_library(lockstep_compiler_frontend FOLDERS . USES lockstep_compiler_opt)
target_include_directories(lockstep_compiler_frontend PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

lockstep_tests(compiler_frontend_tests FOLDERS tests
  USES lockstep_compiler_frontend lockstep_compiler_source)
