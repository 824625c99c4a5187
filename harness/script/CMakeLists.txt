lockstep_library(lockstep_harness_script FOLDERS . amber bare captures fossilize shaders vkrunner
  USES lockstep_harness_registry lockstep_harness_report lockstep_harness_spirv lockstep_compiler_source
       lockstep_compiler_frontend SPIRV-Tools-opt PkgConfig::re2 PkgConfig::spng PkgConfig::xxhash
       nlohmann_json::nlohmann_json ZLIB::ZLIB)
target_compile_options(lockstep_harness_script PRIVATE -O1)
lockstep_tests(harness_script_tests FOLDERS tests USES lockstep_harness_script)
foreach(reader script capture archive)
  lockstep_fuzzer(${reader} fuzz/${reader}.cpp USES lockstep_harness_script)
endforeach()
