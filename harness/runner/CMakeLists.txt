# Debian ships volk as a source file beside its header.
find_file(LOCKSTEP_VOLK_SOURCE volk.c REQUIRED)
add_library(lockstep_volk STATIC ${LOCKSTEP_VOLK_SOURCE})
target_compile_definitions(lockstep_volk PUBLIC VK_NO_PROTOTYPES)
target_link_libraries(lockstep_volk PUBLIC ${CMAKE_DL_LIBS})

lockstep_library(lockstep_harness_runner FOLDERS . mesa
  USES lockstep_harness_script lockstep_harness_registry lockstep_isa lockstep_volk SPIRV-Headers::SPIRV-Headers ZLIB::ZLIB
       nlohmann_json::nlohmann_json)
target_compile_options(lockstep_harness_runner PRIVATE -O1)

# Where an installed program finds the driver, from its own folder.
include(GNUInstallDirs)
file(RELATIVE_PATH companion_folder ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/lockstep)
target_compile_definitions(lockstep_harness_runner PRIVATE LOCKSTEP_COMPANION_FOLDER="${companion_folder}")

lockstep_tests(harness_runner_tests FOLDERS tests USES lockstep_harness_runner)
