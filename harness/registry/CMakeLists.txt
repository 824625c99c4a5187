find_file(LOCKSTEP_VULKAN_REGISTRY vk.xml PATH_SUFFIXES share/vulkan/registry REQUIRED)
find_file(LOCKSTEP_SPIRV_HEADER spirv/unified1/spirv.h REQUIRED)
add_executable(lockstep_registry_generator generator/main.cpp)
target_link_libraries(lockstep_registry_generator PRIVATE pugixml::pugixml fmt::fmt)
add_custom_command(OUTPUT tables.cpp DEPENDS lockstep_registry_generator ${LOCKSTEP_VULKAN_REGISTRY}
                   COMMAND lockstep_registry_generator ${LOCKSTEP_VULKAN_REGISTRY}
                           ${LOCKSTEP_SPIRV_HEADER} tables.cpp)

lockstep_library(lockstep_harness_registry FOLDERS .)
target_sources(lockstep_harness_registry PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/tables.cpp)
