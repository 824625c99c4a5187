lockstep_library(lockstep_harness_report FOLDERS .
  USES lockstep_support nlohmann_json::nlohmann_json pugixml::pugixml)
target_compile_options(lockstep_harness_report PRIVATE -O1)
