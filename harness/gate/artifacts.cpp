#include "harness/gate/artifacts.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <filesystem>
#include <set>

#include "harness/gate/suite.h"
#include "harness/script/file_kind.h"
#include "harness/script/png.h"
#include "isa/isa.h"
#include "support/file.h"

namespace lockstep::harness::gate {
namespace {

using judge::ResourceComparison;
using script::Field;
using script::Picture;

std::string shader_path(const std::string& folder, const script::Test& test,
                        script::PipelineId pipeline, isa::Stage stage) {
  return fmt::format("{}/{}/{}", folder, contained_path(test.path),
                     shader_name(test, pipeline, stage));
}

// All the assembly in a test's folder, but for what is named for another target.
std::set<std::string> override_files(const std::string& test_path, std::string_view target,
                                     const std::string& folder) {
  std::set<std::string> paths;
  std::error_code absent;
  for (const auto& entry :
       std::filesystem::directory_iterator(folder + "/" + contained_path(test_path), absent)) {
    if (script::extension_of(entry.path().native()) == ".s" &&
        !script::is_for_another_target(entry.path(), target))
      paths.insert(entry.path());
  }
  return paths;
}

// Integers and floats beyond 1 are shown against the largest of them.
double full_scale(const script::Plane& plane, uint64_t texels, const script::Bytes& bytes) {
  double largest = 1;
  for (const Field& channel : plane.channels) {
    for (uint64_t i = 0; i < texels && !channel.is_normalized(); ++i) {
      const double value = channel.scaled(channel.load(&bytes[i * plane.texel_bytes]));
      if (std::isfinite(value)) largest = std::max(largest, value);
    }
  }
  return largest;
}

// The first level. Layers and slices stand one below the other.
Picture picture_of(const script::Resource& resource, const script::Bytes& bytes, double scale) {
  const script::ImageRegion region = resource.regions()[0];
  const script::Plane& plane = *region.plane;
  Picture picture{resource.shape.width, static_cast<uint32_t>(region.texels / resource.shape.width),
                  script::Bytes(region.texels * 4)};
  for (uint64_t i = 0; i < region.texels; ++i) {
    uint8_t* pixel = &picture.rgba[i * 4];
    pixel[3] = UINT8_MAX;
    for (const Field& channel : plane.channels) {
      const double value = channel.scaled(channel.load(&bytes[i * plane.texel_bytes])) / scale;
      if (channel.component < 3 || channel.is_normalized())
        pixel[channel.component] = value > 0 ? std::lround(std::min(value, 1.0) * UINT8_MAX) : 0;
    }
    if (plane.channels.size() == 1) pixel[1] = pixel[2] = pixel[0];
  }
  return picture;
}

// The reference in dim grey, red where they differ by more than is allowed, and blue where by less.
Picture difference_of(const Picture& ours, Picture theirs, const std::vector<bool>& differing) {
  constexpr std::array<uint8_t, 4> kRed{255, 32, 32, 255};
  constexpr std::array<uint8_t, 4> kBlue{48, 80, 160, 255};
  for (size_t i = 0; i < theirs.rgba.size() / 4; ++i) {
    uint8_t* pixel = &theirs.rgba[i * 4];
    const auto grey = static_cast<uint8_t>((pixel[0] + pixel[1] + pixel[2]) / 9);
    const bool is_equal = std::equal(pixel, pixel + 4, &ours.rgba[i * 4]);
    std::ranges::copy(i < differing.size() && differing[i] ? kRed
                      : is_equal ? std::array<uint8_t, 4>{grey, grey, grey, 255}
                                 : kBlue,
                      pixel);
  }
  return theirs;
}

void write_pictures(const script::Test& test, script::ResourceId id, const Attempt& subject,
                    const Attempt* reference, const std::vector<bool>& differing,
                    const std::string& folder, report::ResourceReport& report) {
  const script::Resource& resource = test[id];
  const auto save = [&](const char* role, const Picture& picture) {
    std::string path = fmt::format("images/{}/{}.{}.{}.png", contained_path(test.path),
                                   file_name(resource.name), file_name(subject.label), role);
    write_file(folder + "/" + path, script::encode_png(picture));
    return path;
  };
  const script::Bytes& bytes = subject.execution.contents[id.index];
  const script::Bytes& model =
      reference != nullptr ? reference->execution.contents[id.index] : bytes;
  const double scale = full_scale(*resource.regions()[0].plane, resource.shape.texels(0), model);
  const Picture ours = picture_of(resource, bytes, scale);
  report.target_image = save("target", ours);
  if (reference == nullptr) return;
  const Picture theirs = picture_of(resource, model, scale);
  report.reference_image = save("reference", theirs);
  report.difference_image = save("difference", difference_of(ours, theirs, differing));
}

}  // namespace

void report_resources(const script::Test& test, const Attempt& subject, const std::string& folder,
                      bool all_images, Verdict& verdict) {
  const bool wants_pictures =
      !folder.empty() && (all_images || !report::is_success(verdict.result.status));
  for (script::ResourceId id(0); id.index < subject.execution.contents.size(); ++id.index) {
    const auto found = std::ranges::find(verdict.comparisons, id, &ResourceComparison::resource);
    const ResourceComparison comparison =
        found != verdict.comparisons.end() ? *found : ResourceComparison{};
    report::ResourceReport report{test[id].name};
    if (comparison.differing != 0)
      report.summary = fmt::format("{} of {} differ", comparison.differing, comparison.total);
    for (const judge::Difference& each : comparison.differences)
      report.values.push_back({each.place, each.ours, each.theirs});
    if (wants_pictures && !subject.execution.contents[id.index].empty() &&
        !test[id].regions().empty()) {
      write_pictures(test, id, subject, verdict.reference, comparison.differing_texels, folder,
                     report);
    }
    if (!report.summary.empty() || !report.target_image.empty())
      verdict.result.edit_details().resources.push_back(std::move(report));
  }
  if (!verdict.result.extra) return;
  std::ranges::stable_partition(verdict.result.edit_details().resources,
                                [](const auto& report) { return !report.summary.empty(); });
}

std::string file_name(std::string name) {
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-'; }, '_');
  return name;
}

std::string stage_suffix(isa::Stage stage) {
  constexpr const char* kSuffixes[] = {"vert", "frag", "comp", "tesc", "tese", "geom", "copy"};
  return std::string(".") + kSuffixes[static_cast<size_t>(stage)];
}

std::string shader_name(const script::Test& test, script::PipelineId pipeline, isa::Stage stage) {
  const std::string name = file_name(test[pipeline].name);
  const auto earlier =
      std::count_if(test.pipelines.begin(), test.pipelines.begin() + pipeline.index,
                    [&](const script::Pipeline& other) { return file_name(other.name) == name; });
  return fmt::format("{}{}{}", name, earlier == 0 ? "" : fmt::format("+{}", earlier),
                     stage_suffix(stage));
}

void dump_spirv(const script::Test& test, const std::string& folder) {
  for (script::PipelineId id(0); id.index < test.pipelines.size(); ++id.index) {
    if (test[id].variant_of) continue;
    for (const script::ShaderStage& stage : test[id].stages) {
      const std::vector<uint32_t>& words = test[stage.shader].spirv;
      write_file(shader_path(folder, test, id, stage.stage) + ".spv",
                 std::string_view(reinterpret_cast<const char*>(words.data()),
                                  words.size() * sizeof(uint32_t)));
    }
  }
}

void dump_code(const script::Test& test, isa::Target target, const runner::Execution& execution,
               const std::string& folder) {
  for (const runner::Executable& executable : execution.executables) {
    const std::string stem =
        fmt::format("{}.{}", shader_path(folder, test, executable.pipeline, executable.stage),
                    isa::name(target));
    write_file(stem + ".s", executable.assembly);
    write_file(stem + ".bin", executable.code);
  }
}

std::vector<runner::CodeOverride> load_overrides(const script::Test& test, isa::Target target,
                                                 const std::string& folder) {
  std::vector<runner::CodeOverride> overrides;
  std::set<std::string> unused = override_files(test.path, isa::name(target), folder);
  for (script::PipelineId id(0); id.index < test.pipelines.size(); ++id.index) {
    for (const script::ShaderStage& stage : test[id].stages) {
      const std::string path =
          fmt::format("{}.{}.s", shader_path(folder, test, id, stage.stage), isa::name(target));
      if (unused.erase(path) != 0)
        overrides.push_back(
            {id, stage.stage, isa::assemble(target, read_text(path), path).value()});
    }
  }
  if (!unused.empty())
    invalid("{} replaces no shader: keep the names that --dump gives", *unused.begin());
  return overrides;
}

bool has_overrides(const std::string& test_path, std::string_view target,
                   const std::string& folder) {
  return !override_files(test_path, target, folder).empty();
}

}  // namespace lockstep::harness::gate
