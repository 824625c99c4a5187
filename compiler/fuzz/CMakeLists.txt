lockstep_fuzzer(ir ir.cpp USES lockstep_compiler_ir)
lockstep_fuzzer(spirv spirv.cpp USES lockstep_compiler_frontend)
