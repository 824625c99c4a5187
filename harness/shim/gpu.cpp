#include "harness/shim/gpu.h"

#include <algorithm>
#include <cstring>

#include "emu/texture/texture.h"
#include "harness/shim/observer.h"

namespace lockstep::harness::shim {
namespace {

constexpr size_t kMaxLoadedShaders = 256;

std::optional<isa::GpuAddress> watched_pixel(const emu::raster::Draw& draw,
                                             const emu::Memory& memory, const Controls& controls) {
  for (const emu::raster::ColorTarget& target : draw.colors) {
    if (std::cmp_not_equal(target.index, controls.watched_target)) continue;
    const emu::texture::Surface surface(target.view, memory.find(target.view.address));
    const isa::Extent& extent = surface.levels[0].extent;
    if (surface.empty() || controls.watched_x >= extent.width ||
        controls.watched_y >= extent.height)
      break;
    return target.view.address +
           surface.offset_of(surface.levels[0], controls.watched_x, controls.watched_y, 0);
  }
  return std::nullopt;
}

}  // namespace

void Gpu::map(uint32_t handle, isa::GpuAddress address, uint64_t offset,
              std::optional<uint64_t> size) {
  std::span<uint8_t> bytes = buffers.at(handle).bytes;
  if (offset > bytes.size() || size > bytes.size() - offset)
    invalid("a mapping reaches past the end of its buffer");
  bytes = bytes.subspan(offset, size.value_or(bytes.size() - offset));
  const std::span<uint8_t> mapped = memory_.find(address);
  if (mapped.data() == bytes.data() && mapped.size() == bytes.size()) return;
  memory_.map(address, bytes);
  mappings_.insert({handle, {address, bytes.size()}});
}

void Gpu::unmap(isa::GpuAddress address, uint64_t size) { memory_.unmap(address, size); }

void Gpu::close_buffer(uint32_t handle) {
  const std::span<const uint8_t> bytes = buffers.at(handle).bytes;
  const auto [first, last] = mappings_.equal_range(handle);
  for (auto mapping = first; mapping != last; ++mapping) {
    // Parts of the mapping may have been unmapped since, or given to other buffers.
    const auto [start, size] = mapping->second;
    for (uint64_t done = 0; done < size;) {
      const std::span<const uint8_t> part = memory_.find(start + done);
      const bool is_own = std::less_equal()(bytes.data(), part.data()) &&
                          std::less()(part.data(), bytes.data() + bytes.size());
      if (is_own) memory_.unmap(start + done, part.size());
      done += part.empty() ? Buffers::kPageBytes : part.size();
    }
  }
  mappings_.erase(handle);
  buffers.close(handle);
}

std::span<uint32_t> Gpu::words(isa::GpuAddress address, uint64_t count) const {
  if (raw(address) % 4 != 0) invalid("the address {:#x} is not that of a word", raw(address));
  return {reinterpret_cast<uint32_t*>(memory_.at(address, 4 * count).data()), count};
}

void Gpu::write(isa::GpuAddress address, std::span<const uint32_t> values) {
  if (values.empty()) return;
  std::memmove(words(address, values.size()).data(), values.data(), values.size_bytes());
}

std::array<uint32_t, 3> Gpu::read_size(isa::GpuAddress address) const {
  const std::span<const uint32_t> size = words(address, 3);
  return {size[0], size[1], size[2]};
}

std::shared_ptr<const emu::Shader> Gpu::shader(isa::GpuAddress address, std::vector<uint32_t> state,
                                               const Load& load) {
  const isa::CodeView code = memory_.find(address);
  if (code.empty()) invalid("the shader's address {:#x} is not mapped", raw(address));
  if (shaders_.size() >= kMaxLoadedShaders) shaders_.clear();
  Loaded& loaded = shaders_[address];
  const auto unchanged = [&](isa::CodeView old) {
    return old.size() <= code.size() && std::ranges::equal(old, code.first(old.size()));
  };
  if (!loaded.shader || loaded.state != state || !unchanged(loaded.shader->code())) {
    loaded = {std::move(state), load(code)};
  }
  return loaded.shader;
}

void Gpu::dispatch(const emu::Launch& launch, const emu::Grid& grid) {
  if (std::ranges::min(grid.count) == 0) return;
  const emu::Options options = reporter_.emulator_options();
  LaunchObserver observer(target_, {launch.shader.get()}, reporter_);
  observer.announce(options.timing);
  if (!reporter_.controls().runs) return check(*launch.shader);
  if (emu::dispatch({memory_, observer, options}, launch, grid) != emu::Outcome::kDone)
    throw DeviceLost();
}

emu::raster::DrawResult Gpu::draw(const emu::raster::Draw& draw) {
  if (draw.geometry.count == 0 || draw.geometry.instances == 0) return {};
  emu::Options options = reporter_.emulator_options();
  const Controls controls = reporter_.controls();
  std::vector<const emu::Shader*> shaders;
  for (const isa::Stage stage : isa::kDrawStages) {
    if (const auto& shader = draw.launch(stage).shader) shaders.push_back(shader.get());
  }
  LaunchObserver observer(target_, shaders, reporter_);
  if (is_rectangles(draw.geometry.topology)) {
    options.timing = false;
    options.trace.reset();
  } else {
    observer.announce(options.timing);
    if (const auto pixel = watched_pixel(draw, memory_, controls)) options.watch = pixel;
  }
  if (!controls.runs) {
    for (const emu::Shader* shader : shaders) check(*shader);
    return {};
  }
  const emu::raster::DrawResult result = emu::raster::draw({memory_, observer, options}, draw);
  if (result.outcome != emu::Outcome::kDone) throw DeviceLost();
  return result;
}

void Gpu::check(const emu::Shader& shader) {
  const std::vector<std::string> allowed = reporter_.emulator_options().allowed_rules;
  LaunchObserver observer(target_, {&shader}, reporter_);
  bool is_broken = false;
  for (emu::Finding finding : shader.verdict().findings) {
    finding.advisory |= std::ranges::count(allowed, finding.rule) != 0;
    is_broken |= !finding.advisory;
    shader.annotate(finding);
    observer.on_finding(finding);
  }
  if (is_broken) throw DeviceLost();
}

}  // namespace lockstep::harness::shim
