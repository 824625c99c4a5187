// Assembly and raw code as people save them.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include "isa/code_file.h"
#include "isa/isa.h"
#include "support/file.h"

namespace lockstep::isa {
namespace {

using testing::HasSubstr;

// Each has a branch forwards and one backwards, a comment that carries bits if its syntax has one,
// and on line 6 the end.
constexpr const char* kPrograms[] = {
    "top:\n"
    "mova a0.x, hr0.x\n"
    "br p0.x, #done\n"
    "jump #top\n"
    "done:\n"
    "end\n",

    "top:\n"
    "s_add_u32 s0, s0, 1 ; bits 0x8000ff00 0x00000001\n"
    "s_cbranch_scc0 done\n"
    "s_branch top\n"
    "done:\n"
    "s_endpgm\n",

    "top:\n"
    "sends (8) r1:ud r2 r3 a0.2 0x02000000 //! sfid=12\n"
    "(W&f0.0) jmpi done\n"
    "while (8) top\n"
    "done:\n"
    "send (8) null:uw r127 0x27 0x02000010 {EOT}\n",
};

std::string replaced(std::string_view text, char from, std::string_view to) {
  std::string result;
  for (const char c : text) result += c == from ? to : std::string_view(&c, 1);
  return result;
}

class Files : public testing::TestWithParam<Target> {
 protected:
  ~Files() override { std::remove(path_.c_str()); }

  std::string error_of(std::string_view text) const {
    const Result<Code> code = assemble(GetParam(), text, "a.s");
    return code ? "" : code.error().what();
  }

  template <class Contents>
  Result<CodeFile> read_back(const Contents& contents) const {
    write_file(path_, contents);
    return read_code(GetParam(), path_);
  }

  const std::string text_ = kPrograms[static_cast<int>(GetParam())];
  const Code code_ = assemble(GetParam(), text_, "a.s").value();
  const std::string path_ = fmt::format("{}lockstep code {}", testing::TempDir(), getpid());
};

TEST_P(Files, GiveTheSameCodeHoweverTheyAreSaved) {
  for (const std::string& text : {
           replaced(text_, '\n', "\r\n"),
           replaced("// Old.\n" + text_, '\n', "\r"),
           "\xef\xbb\xbf" + text_,
           replaced(text_, ' ', "\t"),
           replaced(text_, '\n', " \t\n\n  "),
           text_.substr(0, text_.size() - 1),
           replaced(text_, '\n', " // Größe: 大きさ /*\n"),
           replaced(text_, '\n', "\n/* end\n // */ /**/ "),
           "first: second: " + text_,
       }) {
    EXPECT_EQ(assemble(GetParam(), text, "a.s").value(), code_) << text;
  }
}

TEST_P(Files, ErrorsCountEachKindOfLineEnd) {
  EXPECT_THAT(error_of("\r\n\r\n/*\n*/\rfrob"), HasSubstr("a.s:5: expected an"));
  EXPECT_THAT(error_of(text_ + "/* open\n"), HasSubstr("a.s:7: the comment that opens here"));
  EXPECT_THAT(error_of(text_ + "top:"), HasSubstr("a.s:7: label 'top' is defined twice"));
  EXPECT_THAT(error_of(text_.substr(0, text_.rfind("done:"))), HasSubstr("a.s:3: label 'done'"));
}

TEST_P(Files, ErrorsShowBytesThatCannotBeSeen) {
  EXPECT_THAT(error_of("\xc2\xa0nop"), HasSubstr("at '\\xc2\\xa0nop'"));
  EXPECT_THAT(error_of(std::string("\nn\0o\0p\0", 7)), HasSubstr("a.s:2: a zero byte"));
}

TEST_P(Files, AreToldApartByTheirContents) {
  EXPECT_EQ(read_back(code_)->code, code_);
  EXPECT_EQ(read_back(code_)->line_at(0), 0);
  EXPECT_EQ(read_back(text_)->code, code_);
  EXPECT_EQ(read_back(text_)->line_at(0), 2);
  EXPECT_EQ(read_back(text_)->line_at(code_.size() - 1), 6);
  EXPECT_THAT(read_raw_code(GetParam(), path_).error().what(), HasSubstr("this is text"));
  EXPECT_THAT(read_back("\177ELF\2\1\1").error().what(), HasSubstr("an ELF file"));
  EXPECT_THAT(read_back("\3\2\x23\7").error().what(), HasSubstr("SPIR-V"));
}

TEST_P(Files, WithoutInstructionsAreRefused) {
  for (const char* text : {"", "// Nothing.\n"}) {
    EXPECT_EQ(read_back(text).error().what(), path_ + ": the file holds no instruction");
  }
}

TEST_P(Files, ThatAreCutShortLackTheirEndOrNameAnOffset) {
  EXPECT_TRUE(has_end(GetParam(), code_));
  for (size_t size = 0; size < code_.size(); ++size) {
    const CodeView part(code_.data(), size);
    EXPECT_FALSE(has_end(GetParam(), part));
    if (size % 4 == 0) continue;
    EXPECT_THAT(disassemble(GetParam(), part).error().what(),
                testing::MatchesRegex("offset 0x[0-9a-f]+: the code ends inside an instruction"));
  }
}

TEST(AdrenoFiles, MayEndByChainingToTheNextStage) {
  EXPECT_TRUE(
      has_end(Target::kAdreno, assemble(Target::kAdreno, "chmask\nchsh", "chained.s").value()));
}

INSTANTIATE_TEST_SUITE_P(, Files, testing::ValuesIn(kDefaultTargets),
                         [](const auto& each) { return std::string(name(each.param)); });

}  // namespace
}  // namespace lockstep::isa
