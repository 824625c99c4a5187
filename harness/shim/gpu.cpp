#include "harness/shim/gpu.h"

#include <algorithm>
#include <cstring>

#include "isa/isa.h"
#include "support/file.h"

namespace lockstep::harness::shim {
namespace {

constexpr size_t kMaxLoadedShaders = 256;

std::vector<protocol::Statistic> statistics_of(const emu::Shader& shader) {
  std::vector<protocol::Statistic> statistics = events::estimated_statistics(shader.timing());
  statistics.push_back({"shared_bytes", shader.interface().shared_bytes});
  statistics.push_back({"subgroup_size", shader.interface().shape.wave_size()});
  return statistics;
}

// Mesa's code comes with no pipeline and no source lines.
class ShaderObserver final : public events::EventObserver {
 public:
  ShaderObserver(isa::Target target, const emu::Shader& shader, Reporter& reporter)
      : target_(target), shader_(shader), reporter_(reporter) {}

  // The driver compiled out of sight, so a launch is the first that is known of its code.
  void announce(bool with_statistics) {
    const std::vector<protocol::Statistic> statistics =
        with_statistics ? statistics_of(shader_) : std::vector<protocol::Statistic>();
    protocol::Event event =
        event_at(protocol::EventKind::kCompiled, isa::Stage::kCompute, protocol::kUnknown);
    event.statistic_count = statistics.size();
    event.statistics = statistics.data();
    event.code = protocol::Array<uint8_t>::of(shader_.code());
    report(event);
  }

  void on_counts(const emu::Counts& counts) override {
    EventObserver::on_counts(counts);
    if (const char* folder = events::environment("LOCKSTEP_DUMP")) dump(folder, counts);
  }

 private:
  // The code, and beside it the instructions that ran. Launches alike in both share files.
  void dump(const char* folder, const emu::Counts& counts) {
    std::string executed;
    for (const auto& instruction : counts.by_instruction) {
      if (instruction.executions != 0)
        executed.append(instruction_at(counts.stage, instruction.offset)).append("\n");
    }
    const std::string code(shader_.code().begin(), shader_.code().end());
    const std::string stem = fmt::format("{}/{}/{:016x}", folder, isa::name(target_),
                                         std::hash<std::string>()(code + executed));
    write_file(stem + ".bin", code);
    write_file(stem + ".executed", executed);
  }

  protocol::Event event_at(protocol::EventKind kind, isa::Stage, uint32_t offset) const override {
    return {.kind = kind, .stage = VK_SHADER_STAGE_COMPUTE_BIT, .code_offset = offset};
  }
  Result<isa::Listing> disassemble(isa::Stage) const override {
    return isa::disassemble(target_, shader_.code());
  }
  void report(const protocol::Event& event) override { reporter_.report(target_, event); }

  isa::Target target_;
  const emu::Shader& shader_;
  Reporter& reporter_;
};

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
  ShaderObserver observer(target_, *launch.shader, reporter_);
  emu::Options options = reporter_.emulator_options();
  // Whether the program asked for robust access cannot be seen from here.
  options.allowed_rules.insert(options.allowed_rules.end(),
                               {"memory.out-of-bounds", "image.out-of-bounds"});
  observer.announce(options.timing);
  if (emu::dispatch({memory_, observer, options}, launch, grid) != emu::Outcome::kDone)
    throw DeviceLost();
}

}  // namespace lockstep::harness::shim
