// The example was written by Fossilize's own layer, from two scripts of shaders/.
#include "harness/script/tests/archives.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "harness/script/fossilize/pipeline.h"
#include "support/file.h"

namespace lockstep::harness::script::fossilize {
namespace {

using testing::HasSubstr;

constexpr char kPath[] = "examples/pipelines.foz";

std::string example() {
  const Bytes bytes = read_bytes(kPath);
  return {bytes.begin(), bytes.end()};
}

Archive open_bytes(const std::string& bytes) {
  return Archive({reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()});
}

// All that is wrong with the archive and its pipelines.
std::string problems_of(const std::string& bytes) {
  Result<Archive> archive = attempt([&] { return open_bytes(bytes); });
  if (!archive) return archive.error().what();
  std::string problems = archive->damage();
  for (const EntryName& name : pipelines_of(archive.value())) {
    const auto test = attempt([&] { return load_pipeline(archive.value(), name, "a.foz"); });
    if (!test) problems += test.error().what();
    EXPECT_TRUE(test || test.error().kind() != Error::Kind::kInternal) << problems;
  }
  return problems;
}

TEST(Archives, GiveEachPipelineWithItsState) {
  const Archive archive = Archive::open(kPath);
  const std::vector<EntryName> names = pipelines_of(archive);
  ASSERT_EQ(names.size(), 3);
  const script::Test drawing = load_pipeline(archive, names[0], kPath).value();
  const Pipeline& mesh = drawing.pipelines.at(0);
  EXPECT_EQ(mesh.stages.size(), 2);
  EXPECT_EQ(drawing[mesh.framebuffer.colours.at(0).resource].type.format, VK_FORMAT_R8G8B8A8_UNORM);
  EXPECT_TRUE(mesh.framebuffer.depth_stencil && mesh.state.depth_test);
  const auto constants_of = [&](size_t index) {
    return load_pipeline(archive, names[index], kPath)->pipelines[0].stages[0].specializations;
  };
  EXPECT_NE(constants_of(1), constants_of(2));
}

TEST(Archives, LinkLibraries) {
  const Archive original = Archive::open(kPath);
  const EntryName whole = pipelines_of(original)[0];
  const auto pipeline = [](const std::string& hash, const std::string& members) {
    return plain_entry({Kind::kGraphicsPipeline, hash},
                       fmt::format(R"({{"graphicsPipelines":{{"{}":{{{}}}}}}})", hash, members));
  };
  const auto linking = [](const std::string& hash) {
    return fmt::format(R"("pNext":[{{"sType":1000290000,"libraries":["{}"]}}])", hash);
  };
  const std::string library(16, 'a');
  const std::string linked(16, 'b');
  const std::string bytes = example() +
                            pipeline(library, R"("flags":2048,)" + linking(whole.hash)) +
                            pipeline(linked, linking(library));
  const Archive archive = open_bytes(bytes);
  EXPECT_FALSE(load_pipeline(archive, {whole.kind, library}, kPath));
  EXPECT_EQ(load_pipeline(archive, {whole.kind, linked}, kPath)->pipelines[0].stages,
            load_pipeline(archive, whole, kPath)->pipelines[0].stages);
  EXPECT_THAT(problems_of(example() + pipeline(linked, linking(linked))), HasSubstr("without end"));
}

TEST(Archives, NameWhatIsWrongWithThem) {
  const std::string bytes = example();
  const auto with = [&](size_t at, char byte) {
    return std::string(bytes).replace(at, 1, 1, byte);
  };
  EXPECT_EQ(problems_of(bytes), "");
  EXPECT_EQ(problems_of(plain_copy(open_bytes(bytes))), "");
  EXPECT_THAT(problems_of(""), HasSubstr("it ends early"));
  EXPECT_THAT(problems_of("#version 450"), HasSubstr("does not start as"));
  EXPECT_THAT(problems_of(with(15, 7)), HasSubstr("version 7"));
  EXPECT_THAT(problems_of(with(16, 'x')), HasSubstr("damaged at byte 16"));
  EXPECT_THAT(problems_of(with(80, bytes[80] ^ 1)), HasSubstr("the checksum does not match"));
  EXPECT_THAT(problems_of(bytes.substr(0, bytes.size() - 1)),
              HasSubstr("it ends early, within the entry"));
}

TEST(Archives, SurviveAnyByteBeingChanged) {
  const std::string bytes = plain_copy(Archive::open(kPath));
  EXPECT_TRUE(rc::check([&](char byte) {
    std::string changed = bytes;
    changed[*rc::gen::resize(100, rc::gen::inRange<size_t>(0, bytes.size()))] = byte;
    problems_of(changed);
  }));
}

}  // namespace
}  // namespace lockstep::harness::script::fossilize
