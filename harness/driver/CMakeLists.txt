lockstep_library(lockstep_harness_driver FOLDERS api commands pipelines resources sync APART chips watch
                 USES lockstep_compiler lockstep_emu lockstep_harness_events lockstep_harness_referee)
target_link_libraries(lockstep_harness_driver PUBLIC lockstep_harness_registry PkgConfig::x11
                      lockstep_harness_process lockstep_harness_script)
target_compile_definitions(lockstep_harness_driver PUBLIC VK_NO_PROTOTYPES)
math(EXPR driver_version
     "${PROJECT_VERSION_MAJOR} << 22 | ${PROJECT_VERSION_MINOR} << 12 | ${PROJECT_VERSION_PATCH}")
target_compile_definitions(lockstep_harness_driver PRIVATE
                           LOCKSTEP_VERSION="${PROJECT_VERSION}" LOCKSTEP_DRIVER_VERSION=${driver_version})

add_library(lockstep_icd MODULE icd/icd.cpp)
target_link_libraries(lockstep_icd PRIVATE lockstep_harness_driver)
# It is never unloaded, since oneTBB's threads outlive the instance.
target_link_options(lockstep_icd PRIVATE
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/icd/exports.map
                    LINKER:-z,nodelete LINKER:--no-undefined LINKER:--as-needed)
configure_file(icd/manifest.json ${PROJECT_BINARY_DIR}/lockstep_icd.json COPYONLY)

lockstep_tests(harness_driver_tests FOLDERS tests USES lockstep_harness_driver lockstep_compiler_source)
