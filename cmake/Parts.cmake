# lockstep_library(NAME FOLDERS folder... [USES target...])
# A static library of every source in the folders. USES is all that it may call: each part's tests
# link nothing else, so a call across a layer fails to link.
function(lockstep_library name)
  cmake_parse_arguments(arg "" "" "FOLDERS;USES" ${ARGN})
  list(TRANSFORM arg_FOLDERS APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS ${arg_FOLDERS})
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_link_libraries(${name} PUBLIC ${arg_USES})
  set_property(GLOBAL APPEND PROPERTY LOCKSTEP_LIBRARIES ${name})
endfunction()

if(LOCKSTEP_TESTS)
  add_custom_target(unit_tests)
endif()

# lockstep_tests(NAME [END_TO_END] FOLDERS folder... USES target...)
# One GoogleTest program, run from the root of the source tree. Unless it is END_TO_END, which is for
# tests that start other programs or load other drivers, it also runs under the sanitizers.
function(lockstep_tests name)
  if(NOT LOCKSTEP_TESTS)
    return()
  endif()
  cmake_parse_arguments(arg "END_TO_END" "" "FOLDERS;USES" ${ARGN})
  list(TRANSFORM arg_FOLDERS APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS ${arg_FOLDERS})
  add_executable(${name} ${sources})
  # Optimizing test bodies costs more time than it saves.
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE ${arg_USES} GTest::gmock GTest::gtest_main rapidcheck)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")
  if(NOT arg_END_TO_END)
    set_tests_properties(${name} PROPERTIES LABELS unit)
    add_dependencies(unit_tests ${name})
  endif()
endfunction()
