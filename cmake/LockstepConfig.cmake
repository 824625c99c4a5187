include(CMakeFindDependencyMacro)
foreach(package Threads fmt hwy TBB SPIRV-Headers SPIRV-Tools SPIRV-Tools-opt glslang)
  find_dependency(${package})
endforeach()

include("${CMAKE_CURRENT_LIST_DIR}/LockstepTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/LockstepAddTests.cmake")
