#include "isa/gcn/text/llvm.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include "isa/gcn/text.h"
#include "support/file.h"

namespace lockstep::isa::gcn {
namespace {

using testing::HasSubstr;

constexpr const char* kModule = R"(
	.text
	.amdgcn_target "amdgcn-amd-amdhsa--gfx900"
	.globl	callee
	.p2align	2
	.type	callee,@function
callee:
	s_setpc_b64 s[30:31]
.Lfunc_end0:
	.size	callee, .Lfunc_end0-callee
	.section	.rodata,"a",@progbits
table:
	.long	7
	.text
	.p2align	8
kernel:
	s_getpc_b64 s[4:5]
	s_add_u32 s4, s4, callee@rel32@lo+4
	s_addc_u32 s5, s5, callee@rel32@hi+12
	s_add_u32 s6, s6, elsewhere@gotpcrel32@lo+4
	s_swappc_b64 s[30:31], s[4:5]
	s_endpgm
	.section	.rodata,"a",@progbits
	.p2align	6, 0x0
	.amdhsa_kernel kernel
		.amdhsa_next_free_vgpr 1
		.amdhsa_next_free_sgpr 32
	.end_amdhsa_kernel
)";

std::string error_of(std::string_view text) {
  return attempt([&] { return assemble(text, "a.s"); }).error().what();
}

TEST(GcnLlvm, AssemblyAndItsObjectGiveTheSameCode) {
  const std::string path = fmt::format("{}module-{}", testing::TempDir(), getpid());
  write_file(path + ".s", std::string(kModule));
  const std::string command = fmt::format(
      "llvm-mc-19 -triple=amdgcn-amd-amdhsa -mcpu=gfx900 -filetype=obj '{0}.s' -o '{0}.o'", path);
  ASSERT_EQ(std::system(command.c_str()), 0);
  const Code object = read_bytes(path + ".o");
  std::remove((path + ".s").c_str());
  std::remove((path + ".o").c_str());
  EXPECT_EQ(code_of_elf(object), assemble(kModule, "a.s"));
  for (size_t size = 0; size < object.size(); size += 37) {
    EXPECT_THROW(code_of_elf(CodeView(object).first(size)), Error) << size;
  }
}

TEST(GcnLlvm, WhatCouldChangeTheCodeIsRefusedByLine) {
  EXPECT_THAT(error_of("\n.amdgcn_target \"amdgcn-amd-amdhsa--gfx1030\""),
              HasSubstr("a.s:2: this code is for"));
  EXPECT_THAT(error_of(".rept 2\ns_nop 0\n.endr"), HasSubstr("a.s:1: expected a directive"));
  EXPECT_THAT(error_of(".amdgpu_metadata\ns_endpgm"), HasSubstr(".end_amdgpu_metadata is missing"));
}

}  // namespace
}  // namespace lockstep::isa::gcn
