#include "harness/runner/compare.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "harness/runner/excuse.h"
#include "support/bits.h"

namespace lockstep::harness::runner {
namespace {

namespace frontend = compiler::frontend;
using script::Bytes;
using script::Field;
using Kind = ResourceComparison::Kind;

constexpr size_t kDifferencesKept = 8;
constexpr size_t kDifferencesPrinted = 4;

// Up to one pixel in so many may lie on an edge that has moved.
constexpr uint64_t kEdgeRarity = 50;
// With more than one value in so many excused, a resource no longer counts as compared.
constexpr uint64_t kExcuseRarity = 16;

constexpr Field kFloat32{.numeric = isa::Numeric::kFloat};

struct Tally {
  uint64_t untouched = 0;  // Values of a buffer that neither device changed, which prove nothing.
  uint64_t excused = 0;
  Excuse gravest = Excuse::kRounding;

  // Whether there is one.
  bool accept(Excuse excuse) {
    if (excuse == Excuse::kNone) return false;
    ++excused;
    gravest = std::max(gravest, excuse);
    return true;
  }
};

class BufferComparer {
 public:
  BufferComparer(const script::Resource& resource, const ResourcePlan& plan, const Bytes& ours,
                 const Bytes& theirs)
      : resource_(resource), plan_(plan), ours_(ours), theirs_(theirs), seen_(ours.size()) {}

  // Where blocks alias, a float's tolerance comes first. Bytes that none covers must be equal.
  Tally run(ResourceComparison& result) {
    std::vector<float> floats;
    for_each_typed([&](uint64_t offset, const Field& field) {
      if (field.is_float()) floats.push_back(field.number(field.load(&theirs_[offset])));
    });
    has_floats_ = !floats.empty();
    const ValueTolerance tolerance(plan_, typical_magnitude(std::move(floats)));
    for (const bool float_pass : {true, false}) {
      for_each_typed([&](uint64_t offset, const Field& field) {
        if (field.is_float() == float_pass) judge(offset, field, tolerance, true);
      });
    }
    for (uint64_t offset = 0; offset < ours_.size(); ++offset) {
      const bool is_word = offset % 4 == 0 && offset + 4 <= ours_.size() && !seen_[offset + 3];
      judge(offset, {.bits = static_cast<uint8_t>(is_word ? 32 : 8)}, tolerance,
            plan_.blocks.empty());
    }
    result.total = std::max(total_, differing_ + tally_.excused);
    result.differing = differing_;
    if (first_.empty()) return tally_;
    result.first_offset = first_[0].first;
    result.tolerance = tolerance.in_words(first_[0].second);
    for (const auto& [offset, field] : first_) {
      result.differences.push_back({place_of(offset), field.to_text(field.load(&ours_[offset])),
                                    field.to_text(field.load(&theirs_[offset]))});
    }
    return tally_;
  }

 private:
  // Types come from the shaders' blocks, or else from the script.
  template <class Visit>
  void for_each_typed(Visit visit) const {
    for (const BlockUse& block : plan_.blocks) {
      block.layout.for_each_scalar(ours_.size() - block.offset,
                                   [&](uint64_t offset, frontend::ScalarType type) {
                                     visit(block.offset + offset, script::field_of(type));
                                   });
    }
    const script::DataType& type = resource_.type;
    if (!plan_.blocks.empty() || type.fields.empty()) return;
    for (uint64_t start = 0; start + type.stride <= ours_.size(); start += type.stride) {
      for (const Field& field : type.fields)
        visit(start + field.bit_offset / 8, Field{0, field.bits, field.numeric});
    }
  }

  // A shader that writes inexact values, and no floats, has stored their bits.
  bool agree_as_floats(const Field& field, uint64_t ours, uint64_t theirs,
                       const ValueTolerance& tolerance) const {
    return !has_floats_ && tolerance.is_inexact() &&
           (plan_.variance & frontend::kInexactDecision) == 0 && field.bits == 32 &&
           std::isnormal(bits_float(ours)) && std::isnormal(bits_float(theirs)) &&
           tolerance.accepts(kFloat32, ours, theirs);
  }

  // Padding is judged, and not counted among the buffer's values.
  void judge(uint64_t offset, const Field& field, const ValueTolerance& tolerance,
             bool is_counted) {
    if (seen_[offset]) return;
    total_ += is_counted;
    std::fill_n(seen_.begin() + offset, field.bits / 8, true);
    const uint64_t ours = field.load(&ours_[offset]);
    const uint64_t theirs = field.load(&theirs_[offset]);
    const bool is_given = offset + field.bits / 8 <= resource_.contents.size();
    const uint64_t initial = is_given ? field.load(&resource_.contents[offset]) : 0;
    tally_.untouched += is_counted && ours == initial && theirs == initial;
    if (tolerance.accepts(field, ours, theirs) || agree_as_floats(field, ours, theirs, tolerance))
      return;
    if (tally_.accept(excuse_for(plan_, tolerance, field, offset, ours, theirs))) return;
    ++differing_;
    first_.insert(std::ranges::upper_bound(first_, offset, {}, &Located::first), {offset, field});
    if (first_.size() > kDifferencesKept) first_.pop_back();
  }

  std::string place_of(uint64_t offset) const {
    for (const BlockUse& block : plan_.blocks) {
      const auto scalar =
          offset >= block.offset ? block.layout.scalar_at(offset - block.offset) : std::nullopt;
      if (scalar) return fmt::format("byte {}, {}", offset, scalar->path);
    }
    return fmt::format("byte {}", offset);
  }

  using Located = std::pair<uint64_t, Field>;

  const script::Resource& resource_;
  const ResourcePlan& plan_;
  const Bytes& ours_;
  const Bytes& theirs_;
  std::vector<bool> seen_;
  bool has_floats_ = false;
  uint64_t total_ = 0;
  uint64_t differing_ = 0;
  Tally tally_;
  std::vector<Located> first_;  // The lowest that differ.
};

// One plane of one level.
class ImageComparer {
 public:
  ImageComparer(const script::ImageRegion& region, VkExtent3D extent, const ResourcePlan& plan,
                const Bytes& ours, const Bytes& theirs)
      : region_(region),
        extent_(extent),
        plan_(plan),
        ours_(&ours[region.offset]),
        theirs_(&theirs[region.offset]),
        step_(region.plane->texel_bytes),
        channels_(region.plane->channels),
        tolerance_(plan, typical_float()) {
    std::erase_if(channels_, [&](const Field& channel) {
      return (plan.undefined_channels >> channel.component & 1) != 0;
    });
    std::ranges::sort(channels_, {}, &Field::component);
  }

  void run(ResourceComparison& result, Tally& tally) const {
    std::vector<uint64_t> on_edges;
    std::vector<uint64_t> elsewhere;
    for (uint64_t i = 0; i < region_.texels; ++i) {
      if (std::memcmp(ours_ + i * step_, theirs_ + i * step_, step_) == 0 || agree(i)) continue;
      ((plan_.variance & kEdges) != 0 && is_on_edge(i) ? on_edges : elsewhere).push_back(i);
    }
    if (on_edges.size() <= region_.texels / kEdgeRarity) on_edges.clear();
    result.total += region_.texels;
    if (region_.offset == 0) result.differing_texels.resize(region_.texels);
    for (const uint64_t i : elsewhere) {
      if (!tally.accept(excuse_at(i))) record(i, result);
    }
    const bool has_lines = (plan_.variance & kLines) != 0;
    for (const uint64_t i : on_edges) {
      if (!tally.accept(has_lines ? Excuse::kLineCoverage : excuse_at(i))) record(i, result);
    }
  }

 private:
  void record(uint64_t i, ResourceComparison& result) const {
    if (result.differing++ == 0) {
      result.first_offset = region_.offset + i * step_;
      result.tolerance = tolerance_.in_words(channels_[0]);
    }
    if (region_.offset == 0) result.differing_texels[i] = true;
    if (result.differences.size() < kDifferencesKept)
      result.differences.push_back({place_of(i), text_of(ours_, i), text_of(theirs_, i)});
  }

  double typical_float() const {
    std::vector<float> values;
    for (const Field& channel : region_.plane->channels) {
      for (uint64_t i = 0; channel.is_float() && i < region_.texels; ++i)
        values.push_back(channel.number(channel.load(theirs_ + i * step_)));
    }
    return typical_magnitude(std::move(values));
  }

  bool agree(uint64_t i) const {
    return std::ranges::all_of(channels_, [&](const Field& channel) {
      return tolerance_.accepts(channel, channel.load(ours_ + i * step_),
                                channel.load(theirs_ + i * step_));
    });
  }

  // Each channel that differs needs one.
  Excuse excuse_at(uint64_t i) const {
    Excuse gravest = Excuse::kRounding;
    for (const Field& channel : channels_) {
      const uint64_t ours = channel.load(ours_ + i * step_);
      const uint64_t theirs = channel.load(theirs_ + i * step_);
      if (tolerance_.accepts(channel, ours, theirs)) continue;
      gravest = std::max(gravest, excuse_for(plan_, tolerance_, channel, region_.offset + i * step_,
                                             ours, theirs));
    }
    return gravest;
  }

  // Whether, in every channel, one image's texel lies within the range of the other's around it.
  bool is_explained_by_neighbours(const uint8_t* one, const uint8_t* other, uint64_t i) const {
    const auto x = static_cast<int64_t>(i % extent_.width);
    const auto y = static_cast<int64_t>(i / extent_.width % extent_.height);
    return std::ranges::all_of(channels_, [&](const Field& channel) {
      const uint64_t value = channel.load(one + i * step_);
      bool has_lower = false;
      bool has_higher = false;
      for (int64_t dy = y > 0 ? -1 : 0; dy <= 1 && y + dy < extent_.height; ++dy) {
        for (int64_t dx = x > 0 ? -1 : 0; dx <= 1 && x + dx < extent_.width; ++dx) {
          const uint64_t near = channel.load(other + (i + dy * extent_.width + dx) * step_);
          if (tolerance_.accepts(channel, value, near)) return true;
          has_lower |= channel.number(near) < channel.number(value);
          has_higher |= channel.number(near) > channel.number(value);
        }
      }
      return has_lower && has_higher;
    });
  }

  // An edge that moved shows each side's value near the other's. A stray pixel shows only one.
  bool is_on_edge(uint64_t i) const {
    return is_explained_by_neighbours(ours_, theirs_, i) &&
           is_explained_by_neighbours(theirs_, ours_, i);
  }

  std::string place_of(uint64_t i) const {
    std::string text =
        fmt::format("pixel {},{}", i % extent_.width, i / extent_.width % extent_.height);
    const uint64_t slice = uint64_t{extent_.width} * extent_.height;
    if (region_.texels > slice) text += fmt::format(",{}", i / slice);
    if (region_.level != 0) text += fmt::format(" of level {}", region_.level);
    if (region_.plane->aspect == VK_IMAGE_ASPECT_STENCIL_BIT) text += " of the stencil";
    return text;
  }

  std::string text_of(const uint8_t* image, uint64_t i) const {
    std::string text;
    for (const Field& channel : channels_)
      text += (text.empty() ? "(" : ", ") + channel.to_text(channel.load(image + i * step_));
    return text + ")";
  }

  script::ImageRegion region_;
  VkExtent3D extent_;
  const ResourcePlan& plan_;
  const uint8_t* ours_;
  const uint8_t* theirs_;
  uint32_t step_;
  std::vector<Field> channels_;
  ValueTolerance tolerance_;
};

Tally compare_image(const script::Resource& resource, const ResourcePlan& plan, const Bytes& ours,
                    const Bytes& theirs, ResourceComparison& result) {
  std::vector<script::ImageRegion> regions = resource.regions();
  script::ImageShape shape = resource.shape;
  if (regions.empty()) {
    // A texel buffer is one row.
    const script::Plane& plane = script::find_format(resource.type.format)->planes[0];
    shape.width = ours.size() / plane.texel_bytes;
    regions.push_back({.plane = &plane, .texels = shape.width});
  }
  Tally tally;
  for (const script::ImageRegion& region : regions)
    ImageComparer(region, shape.extent(region.level), plan, ours, theirs).run(result, tally);
  return tally;
}

ResourceComparison compare_resource(script::ResourceId id, const script::Resource& resource,
                                    const ResourcePlan& plan, const Bytes& ours,
                                    const Bytes& theirs) {
  ResourceComparison result{.resource = id};
  if (!plan.exemption.empty()) return {id, Kind::kNotComparable, plan.exemption};
  if (ours == theirs) return result;
  LOCKSTEP_ASSERT(ours.size() == resource.size && theirs.size() == resource.size);
  Tally tally = plan.is_image && resource.type.format != VK_FORMAT_UNDEFINED
                    ? compare_image(resource, plan, ours, theirs, result)
                    : BufferComparer(resource, plan, ours, theirs).run(result);
  if (result.differing != 0 && result.differing <= plan.trials.strays && !plan.tolerance) {
    tally.excused += std::exchange(result.differing, 0);
    tally.gravest = std::max(tally.gravest, Excuse::kChaos);
  }
  result.excused = tally.excused;
  if (tally.excused != 0) result.reason = in_words(tally.gravest);
  if (result.differing != 0) {
    result.kind = Kind::kDiffers;
  } else if (tally.gravest > Excuse::kLineCoverage ||
             tally.excused > (result.total - tally.untouched) / kExcuseRarity) {
    result.kind = Kind::kNotComparable;
  }
  return result;
}

}  // namespace

std::vector<ResourceComparison> compare(const script::Test& test, const ComparisonPlan& plan,
                                        const Execution& ours, const Execution& theirs) {
  std::vector<ResourceComparison> results;
  for (uint32_t i = 0; i < test.resources.size(); ++i) {
    ResourceComparison result = compare_resource(script::ResourceId(i), test.resources[i], plan[i],
                                                 ours.contents[i], theirs.contents[i]);
    if (plan[i].is_written || result.kind == Kind::kDiffers) results.push_back(std::move(result));
  }
  return results;
}

bool any_differs(const std::vector<ResourceComparison>& comparisons) {
  return std::ranges::count(comparisons, Kind::kDiffers, &ResourceComparison::kind) != 0;
}

std::string describe(const ResourceComparison& comparison, const script::Test& test,
                     const ComparisonPlan& plan, std::string_view our_name,
                     std::string_view their_name) {
  const ResourcePlan& resource_plan = plan[comparison.resource.index];
  const std::string& name = test[comparison.resource].name;
  const bool is_excused = comparison.differing == 0;
  std::string text = fmt::format("'{}' differs from {} in {} of {} {}", name, their_name,
                                 is_excused ? comparison.excused : comparison.differing,
                                 comparison.total, resource_plan.is_image ? "pixels" : "values");
  if (is_excused) return fmt::format("{}, where it {}", text, comparison.reason);
  text += fmt::format(" (tolerance: {})", comparison.tolerance);
  for (size_t i = 0; i < std::min(kDifferencesPrinted, comparison.differences.size()); ++i) {
    const Difference& difference = comparison.differences[i];
    text += fmt::format("\n  {}: {} {}, {} {}", difference.place, our_name, difference.ours,
                        their_name, difference.theirs);
  }
  if (comparison.excused != 0)
    text += fmt::format("\n  {} more differ where it {}", comparison.excused, comparison.reason);
  const TrialResults& trials = resource_plan.trials;
  if (!trials.rounding.empty()) {
    text += fmt::format("\n  {} trials with other errors of rounding do not account for them",
                        trials.rounding.size());
  } else if (trials.undefined.empty() && resource_plan.variance != 0) {
    text += fmt::format(
        "\n  No trial on lavapipe has ruled out rounding or undefined behaviour. If they are the "
        "cause, add the comment `lockstep: ignore {}`",
        name);
  }
  return text;
}

}  // namespace lockstep::harness::runner
