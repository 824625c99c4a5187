# What other projects get, by find_package or FetchContent, and what is installed and packaged.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
include(${CMAKE_CURRENT_LIST_DIR}/LockstepAddTests.cmake)

add_executable(Lockstep::lockstep ALIAS lockstep)
set(public_names isa compiler glsl emu)
set(public_targets lockstep_isa lockstep_compiler lockstep_compiler_source lockstep_emu)
foreach(name target IN ZIP_LISTS public_names public_targets)
  add_library(Lockstep::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
endforeach()
target_compile_features(lockstep_support PUBLIC cxx_std_20)

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

# The manifest stays out of the loader's folders, so no program sees the devices unless it is told to.
set(private_folder ${CMAKE_INSTALL_LIBDIR}/lockstep)
install(TARGETS lockstep_icd lockstep_shim LIBRARY DESTINATION ${private_folder})
install(FILES ${PROJECT_BINARY_DIR}/lockstep_icd.json ${PROJECT_BINARY_DIR}/lockstep_shim.json
        DESTINATION ${private_folder})

get_property(libraries GLOBAL PROPERTY LOCKSTEP_LIBRARIES)
list(FILTER libraries EXCLUDE REGEX "^lockstep_harness")
install(TARGETS lockstep ${libraries} lockstep_compiler_base lockstep_compiler EXPORT Lockstep
        ARCHIVE DESTINATION ${private_folder}
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/lockstep)
install(DIRECTORY support isa compiler emu DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/lockstep
        FILES_MATCHING PATTERN *.h PATTERN *.def REGEX "/(tests|benchmarks|fuzz)$" EXCLUDE)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Lockstep)
write_basic_package_version_file(LockstepConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT Lockstep NAMESPACE Lockstep:: FILE LockstepTargets.cmake DESTINATION ${package_folder})
install(FILES cmake/LockstepConfig.cmake cmake/LockstepAddTests.cmake
              ${PROJECT_BINARY_DIR}/LockstepConfigVersion.cmake DESTINATION ${package_folder})

# The program writes these from its own table of options.
add_custom_command(OUTPUT lockstep.1 lockstep.bash DEPENDS lockstep
                   COMMAND lockstep manual -o lockstep.1
                   COMMAND lockstep completion -o lockstep.bash)
add_custom_target(manual ALL DEPENDS lockstep.1 lockstep.bash)
install(FILES ${PROJECT_BINARY_DIR}/lockstep.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_BINARY_DIR}/lockstep.bash RENAME lockstep
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(DIRECTORY docs examples shaders DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/lockstep)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/lockstep)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME lockstep)
set(CPACK_PACKAGE_CONTACT "The Lockstep authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Runs shaders on three emulated GPUs, and checks them")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The default reference. The rest is for building against the libraries.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libvulkan1, mesa-vulkan-drivers")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
    "glslang-dev, glslang-tools, libfmt-dev, libhwy-dev, libtbb-dev, spirv-headers, spirv-tools")
include(CPack)
