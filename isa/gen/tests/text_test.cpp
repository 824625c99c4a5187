#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <cstdlib>
#include <random>

#include "isa/gen/codec.h"
#include "isa/gen/text.h"
#include "support/error.h"
#include "support/file.h"

namespace lockstep::isa::gen {
namespace {

using ::testing::HasSubstr;

struct Sample {
  Code code() const { return assemble(read_text(path), path, nullptr, *model); }

  const Model* model;
  const char* platform;  // As IGA names it.
  const char* path;
};
constexpr std::array kSamples{Sample{&kSkylake, "9", "isa/gen/tests/instructions.s"},
                              Sample{&kTigerLake, "12p1", "isa/gen/tests/gen12.s"}};

// Without white space, comments and labels.
std::vector<std::string> statements(std::string_view text) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    const std::string_view whole = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(whole.size() + 1, text.size()));
    std::string line(whole.substr(0, whole.find("//")));
    std::erase_if(line, [](char c) { return c == ' ' || c == '\t'; });
    if (!line.empty() && !line.ends_with(':')) lines.push_back(line);
  }
  return lines;
}

bool has_iga() { return std::system("command -v iga64 >/dev/null") == 0; }

Code run_iga(const Sample& sample, const std::string& mode, CodeView input) {
  const std::string path = testing::TempDir() + "lockstep-iga-" + std::to_string(getpid());
  write_file(path + ".in", input);
  EXPECT_EQ(
      std::system(fmt::format("iga64 -p={2} {0} '{1}.in' -o '{1}.out'", mode, path, sample.platform)
                      .c_str()),
      0);
  Code output = read_bytes(path + ".out");
  std::remove((path + ".in").c_str());
  std::remove((path + ".out").c_str());
  return output;
}

void expect_sample(const Sample& sample, std::string_view text) {
  const std::vector<std::string> expected = statements(read_text(sample.path));
  const std::vector<std::string> actual = statements(text);
  ASSERT_EQ(actual.size(), expected.size());
  for (size_t i = 0; i < actual.size(); ++i) EXPECT_EQ(actual[i], expected[i]);
}

Instruction parse_one(std::string_view text) { return decode(assemble(text, "test"), 0); }

TEST(GenText, SamplesHaveEveryOpcodeAndPrintAsWritten) {
  std::array<bool, kOpcodes.size()> seen{};
  for (const Sample& sample : kSamples) {
    expect_sample(sample, to_text(disassemble(sample.code(), *sample.model)));
    for (const Located& at : decode_program(sample.code(), *sample.model))
      seen[static_cast<int>(at.instruction.opcode)] = true;
  }
  for (unsigned i = 0; i < seen.size(); ++i) EXPECT_TRUE(seen[i]) << kOpcodes[i].name;
}

TEST(GenText, IgaReadsOurCode) {
  if (!has_iga()) GTEST_SKIP() << "iga64 is not on the PATH";
  for (const Sample& sample : kSamples) {
    const Code printed = run_iga(sample, "-d", sample.code());
    expect_sample(sample, std::string(printed.begin(), printed.end()));
  }
}

TEST(GenText, WeReadIgasCode) {
  if (!has_iga()) GTEST_SKIP() << "iga64 is not on the PATH";
  for (const Sample& sample : kSamples) {
    const Code theirs = run_iga(sample, "-a", read_bytes(sample.path));
    const std::string text = to_text(disassemble(theirs, *sample.model));
    expect_sample(sample, text);
    EXPECT_EQ(assemble(text, "test", nullptr, *sample.model), theirs);
  }
}

TEST(GenText, KeepsWhatIgaLoses) {
  const Instruction ddy = parse_one("add (8) r7<1>.xz:f -r6<4>.xyxy:f r6<4>.zwzw:f {Align16}");
  EXPECT_EQ(ddy.dst.write_mask, 0b0101);
  EXPECT_EQ(ddy.element(ddy.src[1], 5), 7);
  EXPECT_EQ(parse_one("sends (8) r1:ud r2 r3 a0.2 0x02000000 //! sfid=12").send.sfid,
            Sfid::kDataCache1);
}

TEST(GenText, ErrorsNameTheLineAndCause) {
  for (const auto& test : std::vector<std::pair<const char*, const char*>>{
           {"frob (8) r1<1>:f", "expected an opcode"},
           {"mov (3) r1<1>:f 0:f", "execution size cannot be 3"},
           {"mov (8) r128<1>:f 0:f", "0 to 127"},
           {"mov (8) r1.8<1>:f 0:f", "outside its register"},
           {"mov (8) r1<1>:b 1:b", "cannot have type :b"},
           {"add (8) r1<1>:f 1:f r2<8;8,1>:f", "only the last source"},
           {"mov (8) r1<1>:f r2<4>.xxxx:f", "not written for Align1"},
           {"mad (8) null<1>:f r1<2;1>:f r2<2;1>:f r3<1>:f", "directly addressed GRF"},
           {"mov (8) r1<1>:f 1.5:f {Compacted}", "no compacted form"},
           {"endif (8) nowhere", "'nowhere' is not defined"}}) {
    const auto result = attempt([&] { return assemble(std::string("nop\n") + test.first, "a.s"); });
    ASSERT_FALSE(result) << test.first;
    EXPECT_THAT(result.error().what(), testing::StartsWith("a.s:2: "));
    EXPECT_THAT(result.error().what(), HasSubstr(test.second));
  }
}

void expect_damage_survives(const Code& sample, const Model& model) {
  const std::vector<Located> program = decode_program(sample, model);
  EXPECT_TRUE(rc::check([&](uint32_t seed) {
    std::mt19937 random(seed);
    for (const Located& at : program) {
      Code code(&sample[at.offset], &sample[at.offset] + at.instruction.size());
      for (unsigned flips = 1 << random() % 6; flips > 0; --flips) {
        code[random() % code.size()] ^= 1 << random() % 8;
      }
      if (random() % 16 == 0) code.resize(random() % code.size());
      auto listing = attempt([&] { return disassemble(code, model); });
      if (!listing) {
        RC_ASSERT(std::string_view(listing.error().what()).starts_with("offset 0x"));
        continue;
      }
      const std::string text = to_text(listing.value());
      auto again = attempt([&] { return assemble(text, "test", nullptr, model); });
      if (!again || again.value() != code) RC_FAIL(text + (again ? "" : again.error().what()));
    }
  }));
}

TEST(GenCodec, DamagedCodeRoundTripsOrNamesAnOffset) {
  for (const Sample& sample : kSamples) expect_damage_survives(sample.code(), *sample.model);
}

TEST(GenCodec, ProgramIsCompactedAndItsBranchesFollow) {
  std::vector<Instruction> program{parse_one("(f0.0) if (8) 0 0"), parse_one("mov (8) r1<1>:d 5:d"),
                                   parse_one("mov (8) r1<1>:f 1.5:f"), parse_one("while (8) 0")};
  program[0].jip = 2;
  program[0].uip = 4;
  program[3].jip = 1;
  const EncodedProgram encoded = encode_program(program);
  EXPECT_THAT(encoded.offsets, testing::ElementsAre(0, 16, 24, 40, 56));
  EXPECT_EQ(to_text(decode(encoded.code, 0)), "(f0.0) if (8|M0) L24 L56");
  EXPECT_EQ(decode(encoded.code, 40).jip, -24);
}

}  // namespace
}  // namespace lockstep::isa::gen
