#include "harness/shim/adreno/context.h"

#include <algorithm>

#include "emu/adreno/load.h"
#include "isa/adreno/packets.h"

namespace lockstep::harness::shim::adreno {
namespace {

using namespace isa::adreno::regs;
using isa::Stage;
using isa::adreno::Registers;

constexpr uint32_t kBindless64Bytes = 3;

// The gaps among the compute registers, which the 740 has filled. Those elsewhere may tune the
// chip.
bool is_unknown(const Registers& registers, uint32_t offset) {
  constexpr std::pair<uint32_t, uint32_t> kGaps[] = {{0xa9be, 0xa9c1}, {0xa9c4, 0xa9df},
                                                     {0xa9f4, 0xa9ff}, {0xb988, 0xb98f},
                                                     {0xb99c, 0xb9bf}, {0xb9ca, 0xb9cf}};
  const bool has_gaps = &registers.map() == &isa::adreno::kA6xxRegisters;
  return offset >= Registers::kCount ||
         (has_gaps && std::ranges::any_of(kGaps, [&](const auto& gap) {
            return offset >= gap.first && offset <= gap.second;
          }));
}

void store(std::span<const uint32_t> values, std::span<uint32_t> file, uint32_t first) {
  if (first + values.size() > file.size())
    invalid("{} words of state do not fit at word {} of their file", values.size(), first);
  std::ranges::copy(values, file.begin() + first);
}

}  // namespace

void Context::set_registers(uint32_t first, std::span<const uint32_t> values) {
  for (const uint32_t value : values) {
    if (is_unknown(registers_, first)) unsupported("the register {:#x} is not emulated", first);
    registers_.write(first++, value);
  }
}

void Context::set_constants(Stage stage, uint32_t first, std::span<const uint32_t> values) {
  store(values, loaded_[static_cast<size_t>(stage)].constants, first);
}

void Context::load_state(const Packet& packet) {
  using namespace isa::adreno::pm4::load_state;
  const uint32_t type = packet[kType];
  const uint32_t source = packet[kSource];
  const uint32_t block = packet[kBlock];
  // The others only warm caches.
  const bool has_file = block >= kVertex && block <= kShared;
  if (source == kBindless || type == kShader || !has_file) return;
  if (source > kInMemory || type > kUniformBuffers)
    unsupported("CP_LOAD_STATE6 {:#010x} is not emulated", packet[0]);

  const uint32_t unit = block == kShared ? 1 : type == kConstants ? 4 : 2;
  uint32_t count = packet[kUnits] * unit;
  // Turnip may leave the last unit short.
  if (source == kInPacket && count != 0)
    count = std::min<size_t>(count, packet.from(3, count - unit + 1).size());
  if (count == 0) return;
  const std::span<const uint32_t> words = source == kInPacket
                                              ? packet.from(3, count).first(count)
                                              : gpu_->words(packet.address(1), count);
  const uint32_t first = packet[kOffset] * unit;
  if (block == kShared) return store(words, shared_constants_, first);
  constexpr std::array kStages{Stage::kVertex,   Stage::kControl,  Stage::kEvaluation,
                               Stage::kGeometry, Stage::kFragment, Stage::kCompute};
  const Stage stage = kStages[block - kVertex];
  if (type == kConstants) return set_constants(stage, first, words);
  store(words, loaded_[static_cast<size_t>(stage)].uniform_buffers, first);
}

std::shared_ptr<const emu::Shader> Context::shader(Stage stage, unsigned patch_vertices) const {
  const isa::adreno::StageRegisters& own = registers_.map().of(stage);
  isa::adreno::LaunchDecoder decoder(registers_);
  const uint64_t bytes = decoder.code_bytes(own);
  if (!registers_.is_enabled(stage) || bytes == 0) return nullptr;
  const auto find = [&](const auto& load, const auto& state) {
    return gpu_->shader(registers_.address(own.first_offset + kCode), decoder.fields(),
                        [&](isa::CodeView code) {
                          if (bytes > code.size())
                            invalid("the shader runs past the end of its buffer");
                          return load(code.first(bytes), state);
                        });
  };
  if (stage == Stage::kFragment) return find(emu::adreno::load_fragment, decoder.fragment());
  if (stage == Stage::kCompute) return find(emu::adreno::load_compute, decoder.compute());
  return find(emu::adreno::load_vertex, decoder.vertex(stage, patch_vertices));
}

emu::Launch Context::launch(Stage stage, unsigned patch_vertices) const {
  std::shared_ptr<const emu::Shader> code = shader(stage, patch_vertices);
  if (!code && stage != Stage::kFragment) invalid("no {} shader is enabled", isa::name(stage));
  const isa::adreno::StageRegisters& own = registers_.map().of(stage);
  const Loaded& loaded = loaded_[static_cast<size_t>(stage)];
  isa::adreno::Bindings bindings{.constants = loaded.constants,
                                 .uniform_buffers = loaded.uniform_buffers,
                                 .textures = registers_.address(own.textures),
                                 .samplers = registers_.address(own.samplers),
                                 .images = registers_.address(own.images),
                                 .border_colors = registers_.address(own.border_colors)};
  if (const uint32_t first = registers_.map().shared_words) {
    bindings.shared_words = registers_.range(first, isa::adreno::kSharedWords);
  } else if (registers_[kHasSharedConstants] != 0) {
    bindings.shared_constants = shared_constants_;
  }
  for (unsigned n = 0; n < registers_.map().model->bindless_bases; ++n) {
    const uint64_t base = raw(registers_.address(own.bindless + 2 * n));
    if (base > kBindless64Bytes && base % 4 != kBindless64Bytes)
      unsupported("only 64-byte descriptor slots are emulated");
    bindings.bindless[n] = isa::GpuAddress{base - base % 4};
  }
  return {std::move(code), emu::adreno::launch_uniforms(bindings)};
}

}  // namespace lockstep::harness::shim::adreno
