if(LOCKSTEP_TESTS)
  find_package(benchmark REQUIRED)
  add_executable(compiler_scaling EXCLUDE_FROM_ALL scaling.cpp)
  target_link_libraries(compiler_scaling
                        PRIVATE lockstep_compiler lockstep_compiler_source benchmark::benchmark)
endif()
