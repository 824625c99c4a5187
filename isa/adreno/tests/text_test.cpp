#include "isa/adreno/text.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cstdio>
#include <set>
#include <sstream>

#include "isa/adreno/codec.h"
#include "support/error.h"
#include "support/file.h"

namespace lockstep::isa::adreno {
namespace {

using testing::HasSubstr;

struct Sample {
  uint64_t word;
  std::string text;
};

std::vector<Sample> samples(const char* path = "isa/adreno/tests/words.txt") {
  std::vector<Sample> all;
  std::istringstream lines(read_text(path));
  for (std::string line; std::getline(lines, line);) {
    if (line[0] != '#') all.push_back({std::stoull(line, nullptr, 16), line.substr(17)});
  }
  return all;
}

std::string without_spaces(std::string text) {
  std::erase(text, ' ');
  return text;
}

Code bytes_of(uint64_t word) {
  const auto bytes = std::bit_cast<std::array<uint8_t, 8>>(word);
  return {bytes.begin(), bytes.end()};
}

std::string assembler_error(std::string_view text) {
  const Result<Code> code = attempt([&] { return assemble(text, "a.s"); });
  return code ? "" : code.error().what();
}

TEST(AdrenoText, AgreesWithTheTextThatMesaGave) {
  std::set<Opcode> seen{Opcode::kBrax, Opcode::kMovs};
  seen.insert(std::begin(kNewIn740), std::end(kNewIn740));
  for (const auto& [word, text] : samples()) {
    EXPECT_EQ(without_spaces(to_text(decode(word))), without_spaces(text));
    EXPECT_EQ(assemble(text, "words.txt"), bytes_of(word)) << text;
    seen.insert(decode(word).opcode);
  }
  EXPECT_EQ(seen.size(), kOpcodeCount);
}

TEST(AdrenoText, The740AgreesWithTheTextThatMesaGave) {
  for (const auto& [word, text] : samples("isa/adreno/tests/words_740.txt")) {
    const Instruction instruction = decode(word, kAdreno740);
    EXPECT_EQ(without_spaces(to_text(instruction)), without_spaces(text));
    EXPECT_EQ(assemble(text, "a.s", nullptr, kAdreno740), bytes_of(word)) << text;
    if (kAdreno660.has(instruction.opcode)) continue;
    EXPECT_THAT(assembler_error(text), HasSubstr("the Adreno 660 has no"));
  }
}

TEST(AdrenoText, AgreesWithIr3Disasm) {
  if (std::system("command -v ir3-disasm >/dev/null") != 0) GTEST_SKIP() << "no ir3-disasm";
  Code code;
  std::string ours;
  for (const Sample& sample : samples()) {
    append(code, decode(sample.word));
    ours += to_text(decode(sample.word)) + "\n";
  }
  const std::string path = testing::TempDir() + "adreno-words-" + std::to_string(getpid());
  write_file(path + ".bin", code);
  const std::string command =
      fmt::format("ir3-disasm -g FD660 '{0}.bin' | sed -n 's/^[^]]*] //p' >'{0}.txt'", path);
  ASSERT_EQ(std::system(command.c_str()), 0);
  EXPECT_EQ(without_spaces(read_text(path + ".txt")), without_spaces(ours));
  std::remove((path + ".bin").c_str());
  std::remove((path + ".txt").c_str());
}

// Mesa 25.0 lacks the instruction.
TEST(AdrenoText, MovsReadsALaneByNumberOrByAddressRegister) {
  for (const auto& [word, text] : {Sample{0x200cc0c1'82800009, "movs.u32u32 r48.y, r2.y, 5"},
                                   Sample{0x200cc0c1'c0000009, "movs.u32u32 r48.y, r2.y, a0.x"}}) {
    EXPECT_EQ(to_text(decode(word)), text);
    EXPECT_EQ(assemble(text, "a.s"), bytes_of(word));
  }
}

TEST(AdrenoText, BranchTargetsAreLabels) {
  const std::string text = "l0:\n\tbr !p0.y, #l2\n\tjump #l0\nl2:\n\t(jp)getone #l3\nl3:\n";
  const Code code = assemble(text, "a.s");
  EXPECT_EQ(decode_program(code)[1].offset, -1);
  EXPECT_EQ(to_text(disassemble(code)), text);
}

TEST(AdrenoText, FloatsKeepTheirBitsWhereSixDecimalsWouldNot) {
  for (const uint32_t bits : {0x3eaaaaabU, 0x00000001U, 0x7fc00001U, 0xff800000U, 0x80000000U}) {
    const Instruction move{.opcode = Opcode::kMov,
                           .dst = reg(0),
                           .src = {immediate(static_cast<int32_t>(bits))},
                           .type = Type::kF32,
                           .source_type = Type::kF32};
    EXPECT_EQ(assemble(to_text(move), "a.s"), bytes_of(encode(move))) << to_text(move);
  }
}

TEST(AdrenoText, ErrorsNameTheLineAndTheCause) {
  EXPECT_THAT(assembler_error("nop\nadd.q r0.x"), HasSubstr("a.s:2: expected an instruction"));
  EXPECT_THAT(assembler_error("sam.s2en.uniform (f32)(x)r0.x, r0.x, 5"),
              HasSubstr("from a register"));
  EXPECT_THAT(assembler_error("jump #away"), HasSubstr("a.s:1: label 'away' is not defined"));
  EXPECT_THAT(assembler_error("add.u r0.x, r0.x, 1024"), HasSubstr("1024 does not fit"));
  EXPECT_THAT(assembler_error("add.f r0.x, r0.x, hr0.y"), HasSubstr("cannot be encoded"));
  EXPECT_THAT(assembler_error("mad.f32 r0.x, r0.x, c0.x, r0.x"), HasSubstr("must be a register"));
  EXPECT_THAT(assembler_error("(ss)ldl.u32 r0.x, l[r0.x], 1"), HasSubstr("adreno.ss-encoding"));
}

TEST(AdrenoText, BadCodeGetsAnErrorWithItsOffset) {
  const auto error = [](const Code& code) -> std::string {
    return attempt([&] { return disassemble(code); }).error().what();
  };
  EXPECT_THAT(error(Code(11)), HasSubstr("offset 0x8: the code ends inside"));
  EXPECT_THAT(error(Code(8, 0xff)), HasSubstr("offset 0x0: cannot decode"));
}

// Flipping a few bits of a valid word reaches far more of the decoder than random words do.
RC_GTEST_PROP(AdrenoText, WhateverDecodesComesBackThroughTheAssembler, (uint64_t a, uint64_t b)) {
  static const std::vector<Sample> kSamples = samples();
  for (const Sample& sample : kSamples) {
    a = a * 6364136223846793005U + b + 1;
    if ((a >> 40) % 8 != 0) continue;
    const Code code = bytes_of(sample.word ^ (a & std::rotl(a, 23) & std::rotl(a, 41)));
    Result<Listing> listing = attempt([&] { return disassemble(code); });
    if (!listing) {
      RC_ASSERT(std::string(listing.error().what()).starts_with("offset 0x0"));
      continue;
    }
    const std::string text = to_text(listing.value());
    RC_ASSERT(to_text(disassemble(assemble(text, "a.s"))) == text);
  }
}

RC_GTEST_PROP(AdrenoText, DamagedTextAssemblesOrNamesItsLine,
              (uint16_t which, uint8_t at, char c)) {
  static const std::vector<Sample> kSamples = samples();
  std::string text = kSamples[which % kSamples.size()].text;
  text[at % text.size()] = c;
  const std::string error = assembler_error(text);
  RC_ASSERT(error.empty() || error.starts_with("a.s:"));
}

}  // namespace
}  // namespace lockstep::isa::adreno
