#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <filesystem>

#include "compiler/frontend/source/source.h"
#include "harness/script/captures/capture.h"
#include "harness/script/script.h"
#include "support/file.h"

namespace lockstep::harness::script {
namespace {

using testing::HasSubstr;

constexpr uint64_t kFar = 3 << 20;

class Captures : public testing::Test {
 protected:
  using Test = script::Test;

  Captures() : folder(testing::TempDir() + "lockstep-captures-XXXXXX") {
    path = std::string(mkdtemp(folder.data())) + "/a.capture";
    static const std::vector<uint32_t> kModule =
        compiler::frontend::compile_glsl(
            "#version 450\nlayout(binding = 2) buffer B { uint w[]; };\nvoid main() { ++w[0]; }",
            isa::Stage::kCompute, {})
            .value();
    DataFolder data(path);
    capture.stages = {
        {{.specializations = {{7, 8, ~uint64_t{1}}}},
         data.put({reinterpret_cast<const uint8_t*>(kModule.data()), kModule.size() * 4})}};
    capture.memories = {{{.name = "words", .size = 2 * kFar}}};
    PieceWriter writer(data, capture.memories[0]);
    writer.add(8, Bytes{1, 2, 3});
    writer.add(8192, Bytes(8192));
    writer.add(kFar, Bytes{1, 2, 3});
    writer.finish();
    capture.memories[0].addresses = {{.offset = 16, .pointee = ResourceId(0), .pointee_offset = 4}};
    capture.pipeline.bindings = {
        {0, 2, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, {{.resource = ResourceId(0), .range = 64}}}};
    capture.launch = Dispatch{.push_constants = {0xfe, 1}, .groups = {4, 3, 2}};
  }
  ~Captures() override { std::filesystem::remove_all(folder); }

  std::string problem(const std::string& text) const {
    const Result<Test> test = parse_test(text, path);
    return test ? "" : test.error().what();
  }
  std::string data_file() const {
    return folder + "/capture-data/" + capture.memories[0].pieces[0].file;
  }

  std::string folder;
  std::string path;
  Capture capture;
};

TEST_F(Captures, ComeBackAsTheyWereWritten) {
  const Test test = parse_test(to_text(capture), path).value();
  Bytes contents(kFar + 3);
  for (const uint64_t offset : {uint64_t{8}, kFar})
    std::ranges::copy(Bytes{1, 2, 3}, &contents[offset]);
  EXPECT_TRUE(test.resources[0].contents == contents);
  EXPECT_EQ(test.pipelines[0].bindings, capture.pipeline.bindings);
  EXPECT_EQ(test.pipelines[0].stages[0].specializations, capture.stages[0].stage.specializations);
  EXPECT_EQ(std::get<WriteAddress>(test.commands[0].action).pointee_offset, 4);
  EXPECT_EQ(std::get<Dispatch>(test.commands[1].action).push_constants, (Bytes{0xfe, 1}));
  EXPECT_EQ(std::get<Dispatch>(test.commands[1].action).groups, (std::array{4U, 3U, 2U}));
}

TEST_F(Captures, StoreEqualDataOnceAndNoZeros) {
  const std::vector<Capture::Piece>& pieces = capture.memories[0].pieces;
  ASSERT_EQ(pieces.size(), 2);
  EXPECT_EQ(pieces[0].file, pieces[1].file);
  EXPECT_EQ(std::filesystem::file_size(data_file()), 3);
}

TEST_F(Captures, KeepTheirFingerprintWhenOnlyTheirPlaceOrLayoutChanges) {
  const uint64_t before = parse_test(to_text(capture), path)->fingerprint;
  capture.origin = "launch 9";
  std::string text = to_text(capture);
  std::erase(text, '\n');
  EXPECT_EQ(parse_test(text, path)->fingerprint, before);
  std::get<Dispatch>(capture.launch).groups[0] = 5;
  EXPECT_NE(parse_test(to_text(capture), path)->fingerprint, before);
}

TEST_F(Captures, NameWhatIsWrongWithThem) {
  const std::string text = to_text(capture);
  const auto edited = [&](const std::string& from, const std::string& to,
                          bool keeps_checksum = false) {
    std::string changed = text;
    changed.replace(changed.find(from), from.size(), to);
    const size_t checksum = changed.find("\"checksum\"");
    return problem(keeps_checksum
                       ? changed
                       : changed.erase(checksum, changed.find('\n', checksum) - checksum));
  };
  EXPECT_EQ(edited("64", "32"), "");
  EXPECT_THAT(edited("64", "32", true), HasSubstr("its checksum does not match"));
  EXPECT_THAT(edited("\"version\": 1", "\"version\": 2"), HasSubstr("needs a later Lockstep"));
  EXPECT_THAT(edited("\"resource\": 0", "\"resource\": 1"),
              HasSubstr("bindings[0].descriptors[0].resource is 1, and there are only 1"));
  EXPECT_THAT(edited("\"range\"", "\"rang\""), HasSubstr("rang is not a member"));
  EXPECT_THAT(edited("\"type\": 7", "\"type\": 5"), HasSubstr("do not fit its type"));
  EXPECT_THAT(edited("\"binding\": 2", "\"binding\": 1"), HasSubstr("where nothing is bound"));
  EXPECT_THAT(edited("\"file\": \"", "\"file\": \"../"), HasSubstr("is not a hash"));
  EXPECT_THAT(problem(text.substr(0, 100)), HasSubstr("it ends early"));
  EXPECT_THAT(problem(""), HasSubstr("it is empty"));
  EXPECT_THAT(problem("{}"), HasSubstr("was not written by"));
  EXPECT_THAT(problem(std::string(1 << 20, '[')), HasSubstr("nested"));
  write_file(data_file(), "12");
  EXPECT_THAT(problem(text), HasSubstr("is damaged or cut short"));
  std::filesystem::remove(data_file());
  EXPECT_THAT(problem(text), HasSubstr("is missing"));
}

TEST_F(Captures, NeverLoadAsSomethingElseWithAByteChanged) {
  const std::string text = to_text(capture);
  const uint64_t fingerprint = parse_test(text, path)->fingerprint;
  EXPECT_TRUE(rc::check([&](char byte) {
    std::string changed = text;
    changed[*rc::gen::resize(100, rc::gen::inRange<size_t>(0, text.size()))] = byte;
    Result<Test> test = parse_test(changed, path);
    RC_ASSERT(
        (test ? test->fingerprint == fingerprint : test.error().kind() == Error::Kind::kInvalid));
  }));
}

}  // namespace
}  // namespace lockstep::harness::script
