# libFuzzer programs, two for each target: fuzz_gcn_decoder, fuzz_gcn_assembler and so on.
if(NOT LOCKSTEP_FUZZ)
  # Compiled all the same, so that they stay correct and are linted.
  add_library(lockstep_isa_fuzz OBJECT decoder.cpp assembler.cpp)
  target_compile_definitions(lockstep_isa_fuzz PRIVATE LOCKSTEP_FUZZ_TARGET=kGcn)
  target_link_libraries(lockstep_isa_fuzz PRIVATE lockstep_isa)
  return()
endif()

foreach(target Adreno Gcn Gen)
  foreach(subject decoder assembler)
    string(TOLOWER fuzz_${target}_${subject} name)
    add_executable(${name} ${subject}.cpp)
    target_compile_definitions(${name} PRIVATE LOCKSTEP_FUZZ_TARGET=k${target})
    target_link_libraries(${name} PRIVATE lockstep_isa)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  endforeach()
endforeach()
