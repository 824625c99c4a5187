#include "isa/gcn/text.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <unistd.h>

#include <cstdlib>
#include <random>
#include <sstream>

#include "isa/gcn/codec.h"
#include "isa/gcn/text/syntax.h"
#include "support/error.h"
#include "support/file.h"

namespace lockstep::isa::gcn {
namespace {

using testing::HasSubstr;

// The instructions that llvm-mc prints, one to a line, without its indentation.
std::vector<std::string> run_llvm(const std::string& options, const std::string& input,
                                  const Model& model = kVega) {
  const std::string path = fmt::format("{}gcn-llvm-{}", testing::TempDir(), getpid());
  write_file(path + ".in", input);
  const std::string command = fmt::format(
      "llvm-mc-19 -triple=amdgcn -mcpu={2} -mattr=+wavefrontsize64 {0} '{1}.in' -o '{1}.out'",
      options, path, model.name);
  EXPECT_EQ(std::system(command.c_str()), 0) << command;
  std::istringstream output(read_text(path + ".out"));
  std::remove((path + ".in").c_str());
  std::remove((path + ".out").c_str());
  std::vector<std::string> lines;
  for (std::string line; std::getline(output, line);) {
    if (line.size() > 1 && line != "\t.text")
      lines.push_back(line.substr(1, line.find_last_not_of(' ')));
  }
  return lines;
}

std::string hex_bytes(CodeView code) {
  std::string text;
  for (const uint8_t byte : code) text += fmt::format("{:#04x}\n", byte);
  return text;
}

// Distinct registers in every place, so that a swapped field shows.
Instruction plain_example(Opcode opcode, Form form, const Model& model) {
  Instruction in{.opcode = opcode, .form = form, .model = &model};
  const OpcodeInfo& row = info(in);
  const bool scalar = row.encoding <= Encoding::kSmem;
  if (row.dst != Type::kNone) in.dst = scalar || row.has(kScalarDst) ? sgpr(48) : vgpr(48);
  for (unsigned slot = 0; slot < 3; ++slot) {
    if (!is_operand(row.src[slot])) continue;
    const bool descriptor = slot == kBase && is_vmem(row.encoding);
    in.src[slot] = scalar || descriptor ? sgpr(8 + 8 * slot) : vgpr(8 + 8 * slot);
  }
  if (row.src[2] == Type::kMask)
    in.src[2] = encoding(in) == Encoding::kVop3 ? sgpr(24) : Operand::kVcc;
  if (row.has(kMaskOut) && encoding(in) == Encoding::kVop3) in.sdst = sgpr(40);
  if (opcode == Opcode::v_readlane_b32 || opcode == Opcode::v_writelane_b32)
    in.src[1] = Operand::kM0;
  if (opcode == Opcode::v_writelane_b32) in.src[0] = sgpr(8);
  if (row.name.starts_with("s_waitcnt_") && is_operand(row.src[0])) in.src[0] = Operand::kNull;
  if (permutes_rows(opcode)) in.src = {vgpr(8), sgpr(16), sgpr(24), Operand::kOff};
  if (row.has(kHasLiteral)) in.literal = 0x1234;
  in.op_sel_hi = syntax::default_op_sel_hi(row);
  return in;
}

void add_valu_modifiers(Instruction& in) {
  const OpcodeInfo& row = info(in);
  if (row.src[1] == Type::kAttr) in.imm = 4 * 5 + 2;
  if (in.form == Form::kSdwa) {
    if (row.dst != Type::kNone) in.sdwa = {Sel::kWord1, Unused::kPreserve};
    in.sdwa.src = {Sel::kByte2, row.src[1] == Type::kNone ? Sel::kDword : Sel::kWord0};
  }
  if (in.is_dpp()) in.dpp = {Dpp::kRowShr + 3, 0xa, 0x5, true};
  if (in.form == Form::kNative && row.encoding < Encoding::kVop3) return;
  if (is_float(row.src[0])) in.neg = 1;
  if (is_float(row.src[1]) && !row.has(kMaskOut) && row.encoding != Encoding::kVinterp) in.abs = 2;
  if (encoding(in) < Encoding::kVop3) return;
  if (row.has(kHasClamp)) in.flags |= kClamp;
  if (row.has(kHasOmod)) in.omod = Omod::kMul4;
  if (row.encoding == Encoding::kVop3p) in.op_sel = in.op_sel_hi = 2;
  // LLVM 19 knows the high halves of only some of gfx11's opcodes.
  if (row.has(kHasOpSel) && row.src[1] != Type::kAttr && !in.model->has_half_registers)
    in.op_sel = 9;
}

void add_memory_modifiers(Instruction& in) {
  const OpcodeInfo& row = info(in);
  if (row.encoding == Encoding::kDs) {
    if (in.opcode != Opcode::ds_nop) in.imm = 0x0304;
    if (row.name.starts_with("ds_gws") || row.name.ends_with("gs_reg_rtn") ||
        in.opcode == Opcode::ds_ordered_count)
      in.flags = kGds;
    return;
  }
  if (row.has(kLoad | kStore | kAtomic)) in.flags = kGlc;
  if (row.encoding == Encoding::kMimg) {
    in.select = row.has(kGather) ? 2 : 3;
    if (in.model->has_image_dim) {
      in.dim = in.opcode == Opcode::image_msaa_load ? ImageType::k2DMsaa : ImageType::k2D;
    } else {
      in.flags |= kDa;
    }
    if (row.has(kSampler)) in.src[kExtra] = sgpr(40);
    return;
  }
  if (row.src[kBase] != Type::kNone || row.encoding == Encoding::kFlat) in.imm = 20;
  if (row.encoding == Encoding::kMtbuf) in.select = in.model->has_unified_formats ? 0x3f : 0x5b;
  if ((row.encoding == Encoding::kMubuf || row.encoding == Encoding::kMtbuf) && in.imm != 0) {
    in.src[kExtra] = sgpr(3);
    in.flags |= row.src[kAddress] == Type::kNone ? kLds : kOffen;
  }
}

Instruction example(Opcode opcode, Form form, const Model& model) {
  Instruction in = plain_example(opcode, form, model);
  const OpcodeInfo& row = info(in);
  if (is_valu(row.encoding)) {
    add_valu_modifiers(in);
  } else if (row.encoding == Encoding::kExp) {
    in.select = 7;
    in.imm = kExportPos0 + 3;
  } else if (row.encoding == Encoding::kLdsdir) {
    in.wait = 3;
  } else if (!is_salu(row.encoding)) {
    add_memory_modifiers(in);
  } else if (row.src[0] >= Type::kCount || row.src[1] >= Type::kCount) {
    in.imm = 1;
  }
  complete(in);
  return in;
}

// The chips have these. Mesa emits the DPP compares, which LLVM knows only on later chips.
bool is_unknown_to_llvm(const Instruction& in) {
  if (in.opcode == Opcode::v_mov_b16 || in.opcode == Opcode::v_swap_b16) return true;
  return in.is_dpp() && (in.model->has_wave_dpp ? info(in).encoding == Encoding::kVopc
                                                : in.opcode == Opcode::v_fmac_dx9_zero_f32);
}

void expect_table_as_llvm(const Model& model) {
  Code code;
  std::vector<std::string> texts;
  for (unsigned index = 0; index < kOpcodeCount; ++index) {
    if (!model.has(static_cast<Opcode>(index))) continue;
    for (const Form form : {Form::kNative, Form::kVop3, Form::kSdwa, Form::kDpp, Form::kVop3Dpp}) {
      const Instruction in = example(static_cast<Opcode>(index), form, model);
      const bool exists = form == Form::kNative || (syntax::has_forms(info(in)) &&
                                                    attempt([&] { return validate(in), true; }));
      if (!exists || is_unknown_to_llvm(in)) continue;
      encode(in, code);
      texts.push_back(to_text(in));
    }
  }
  std::string source;
  for (const std::string& text : texts) source += text + "\n";
  EXPECT_EQ(assemble(source, "table.s", nullptr, model.target), code);
  const std::vector<std::string> disassembled = run_llvm("-disassemble", hex_bytes(code), model);
  const std::vector<std::string> reassembled = run_llvm("", source, model);
  ASSERT_EQ(disassembled.size(), texts.size());
  ASSERT_EQ(reassembled.size(), texts.size());
  for (size_t index = 0; index < texts.size(); ++index) {
    EXPECT_EQ(texts[index], disassembled[index]);
    EXPECT_EQ(texts[index], reassembled[index]);
  }
}

TEST(GcnTable, EveryRowAgreesWithLlvmInEveryForm) { expect_table_as_llvm(kVega); }

TEST(GcnTable, SoDoesEveryRowOfGfx11) { expect_table_as_llvm(kNavi31); }

TEST(GcnText, SpecialSyntaxAgreesWithLlvm) {
  const std::string source = read_text("isa/gcn/tests/syntax.s");
  const Code code = assemble(source, "syntax.s");
  std::vector<std::string> ours;
  for (const ListingLine& line : disassemble(code)) ours.push_back(line.text);
  EXPECT_EQ(ours, run_llvm("-disassemble", hex_bytes(code)));
  EXPECT_EQ(ours, run_llvm("", source));
}

TEST(GcnText, BranchTargetsAreLabels) {
  const std::string text = "L0:\n\ts_cbranch_scc0 L1\n\ts_branch L0\nL1:\n";
  EXPECT_EQ(to_text(disassemble(assemble(text, "a.s"))), text);
}

TEST(GcnText, KeepsBitsThatTheTextLeavesOut) {
  const Code code = assemble(".long 0x8000ff00, 1", "a.s");
  EXPECT_EQ(disassemble(code)[0].text, "s_add_u32 s0, s0, 1 ; bits 0x8000ff00 0x00000001");
  EXPECT_EQ(assemble(to_text(disassemble(code)), "a.s"), code);
  // An edited line means what it says.
  EXPECT_EQ(assemble("s_add_u32 s0, s0, 2 ; bits 0x8000ff00 0x00000001", "a.s"),
            assemble("s_add_u32 s0, s0, 2", "a.s"));
}

TEST(GcnText, ErrorsNameTheLineAndTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"v_frob v0", "an instruction"},
      {"v_mov_b32 v256, 0", "0 to 255"},
      {"s_mov_b64 s0, 0", "should have 2"},
      {"s_add_u32 s0, 100, 200", "one literal"},
      {"v_mad_f32 v0, v1, v2, 0x1234", "no room for a literal"},
      {"v_and_b32 v0, -v1, v2", "only a float source"},
      {"v_add_f32_e32 v0, v1, s2", "must be a VGPR"},
      {"v_add_f32_e32 v0, -v1, v2", "cannot hold"},
      {"ds_read_b32 v0, v1 glc", "cannot hold"},
      {"buffer_load_dword v0, off, s[0:3], 0 offset:4096", "12 bits"},
      {"buffer_load_dword v0, off, s[2:5], 0", "gcn.sgpr-align"},
      {"v_cmp_eq_u32_e32 s[0:1], v0, v1", "gcn.implicit-vcc"},
      {"v_mac_f32 v0, v1, v2, v3", "gcn.tied"},
      {"image_load v0, [v1, v3], s[0:7] dmask:1", "gcn.tied"},
      {"s_branch nowhere", "'nowhere' is not defined"},
  };
  for (const auto& test : cases) {
    const Result<Code> code = attempt([&] { return assemble("s_nop 0\n" + test.first, "a.s"); });
    ASSERT_FALSE(code) << test.first;
    EXPECT_THAT(code.error().what(), AllOf(HasSubstr("a.s:2: "), HasSubstr(test.second)));
  }
}

TEST(GcnText, DamagedTextGetsAnErrorWithALine) {
  const std::string source = read_text("isa/gcn/tests/syntax.s");
  EXPECT_TRUE(rc::check([&](uint32_t seed) {
    std::mt19937 random(seed);
    for (int round = 0; round < 50; ++round) {
      const size_t start = source.find('\n', random() % (source.size() - 40)) + 1;
      std::string line = source.substr(start, source.find('\n', start) - start);
      line.replace(random() % line.size(), random() % 3, source, random() % source.size(),
                   random() % 6);
      const Result<Code> code = attempt([&] { return assemble(line, "a.s"); });
      if (!code) RC_ASSERT(std::string_view(code.error().what()).starts_with("a.s:"));
    }
  }));
}

TEST(GcnCodec, RandomBytesRoundTripOrGetAnErrorWithAnOffset) {
  EXPECT_TRUE(rc::check([](uint32_t seed) {
    std::mt19937 random(seed);
    for (int round = 0; round < 100; ++round) {
      Code code(random() % 3 == 0 ? random() % 16 : 8);
      for (uint8_t& byte : code) byte = random() % 4 == 0 ? 0 : random();
      const Target target = round % 2 == 0 ? Target::kGcn : Target::kRdna3;
      Result<Listing> listing = attempt([&] { return disassemble(code, target); });
      if (listing) {
        RC_ASSERT(assemble(to_text(listing.value()), "a.s", nullptr, target) == code);
      } else {
        RC_ASSERT(std::string_view(listing.error().what()).starts_with("offset 0x"));
      }
    }
  }));
}

}  // namespace
}  // namespace lockstep::isa::gcn
