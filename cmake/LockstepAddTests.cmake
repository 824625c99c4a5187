# lockstep_add_tests(DIR [OPTION...])
# Adds a CTest test for each script below DIR, named by its path. The options go to `lockstep run`.
function(lockstep_add_tests folder)
  cmake_path(ABSOLUTE_PATH folder NORMALIZE)
  set(patterns *.amber *.vkscript *.shader_test *.vk_shader_test)
  list(TRANSFORM patterns PREPEND "${folder}/")
  file(GLOB_RECURSE scripts CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" ${patterns})
  if(NOT scripts)
    message(FATAL_ERROR "lockstep_add_tests: there is no script below ${folder}")
  endif()
  foreach(script IN LISTS scripts)
    add_test(NAME "${script}" COMMAND Lockstep::lockstep run "${script}" --jobs 1 ${ARGN}
             WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
    # The summary of a script that every target skips.
    set_tests_properties("${script}" PROPERTIES SKIP_REGULAR_EXPRESSION "(^|\n)Pass: 0, Skip: [0-9]+, Duration")
  endforeach()
endfunction()
