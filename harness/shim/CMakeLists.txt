# Preloaded into a program that runs Mesa's drivers. Only the kernel's headers come from libdrm.
lockstep_library(lockstep_harness_shim FOLDERS . APART adreno gcn gen
                 USES lockstep_emu lockstep_harness_events)
target_include_directories(lockstep_harness_shim SYSTEM PUBLIC ${drm_INCLUDE_DIRS})

add_library(lockstep_shim MODULE preload/preload.cpp preload/driver.cpp)
target_compile_definitions(lockstep_shim PRIVATE VK_NO_PROTOTYPES)
configure_file(preload/manifest.json ${PROJECT_BINARY_DIR}/lockstep_shim.json COPYONLY)
target_link_libraries(lockstep_shim PRIVATE lockstep_harness_shim ${CMAKE_DL_LIBS})
target_link_options(lockstep_shim PRIVATE
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/preload/exports.map
                    LINKER:--no-undefined LINKER:--as-needed)

lockstep_tests(harness_shim_tests FOLDERS tests USES lockstep_harness_shim)

# Debian's own drivers run the project's tests, draws included.
function(lockstep_mesa_test driver target manifest)
  find_file(LOCKSTEP_${driver}_MANIFEST NAMES ${manifest}.json ${manifest}.${CMAKE_SYSTEM_PROCESSOR}.json
            PATHS /usr/share/vulkan/icd.d NO_DEFAULT_PATH)
  add_test(NAME mesa_${driver} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
           COMMAND lockstep run shaders harness/tests/optional_features -t ${target} --reference none
                   --skips harness/shim/tests/skips.txt
                   --mesa ${LOCKSTEP_${driver}_MANIFEST} ${ARGN})
endfunction()
if(LOCKSTEP_TESTS)
  add_executable(shim_test_client tests/client/main.cpp)
  target_link_libraries(shim_test_client PRIVATE lockstep_harness_runner)
  lockstep_mesa_test(radv gcn radeon_icd)
  # Mesa 22.3 is older than the workarounds for these two.
  lockstep_mesa_test(anv gen intel_icd --allow gen.else-join,gen.flag-eot)
endif()
