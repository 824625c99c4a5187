#include "harness/shim/adreno/command_processor.h"

#include <algorithm>

#include "emu/adreno/load.h"
#include "harness/shim/adreno/blit.h"

namespace lockstep::harness::shim::adreno {
namespace {

using namespace isa::adreno::regs;
using isa::adreno::Registers;
namespace pm4 = isa::adreno::pm4;

// From Mesa's src/freedreno/registers/adreno/adreno_pm4.xml.
enum PacketOpcode : uint8_t {
  kNop = 0x10,
  kWaitMemWrites = 0x12,
  kWaitForMe = 0x13,
  kSkipIb2EnableGlobal = 0x1d,
  kWaitForIdle = 0x26,
  kDrawIndirectMulti = 0x2a,
  kBlit = 0x2c,
  kLoadStateGeometry = 0x32,
  kExecCs = 0x33,
  kLoadStateFragment = 0x34,
  kLoadState = 0x36,
  kDrawIndexOffset = 0x38,
  kWaitRegMem = 0x3c,
  kMemWrite = 0x3d,
  kIndirectBuffer = 0x3f,
  kExecCsIndirect = 0x41,
  kSetDrawState = 0x43,
  kEventWrite = 0x46,
  kSetAmble = 0x55,
  kContextRegBunch = 0x5c,
  kSetMarker = 0x65,
  kMemToMem = 0x73,
};

enum StateType : uint8_t { kShaderState, kConstantState, kUniformBufferState };
enum StateSource : uint8_t { kInPacket, kBindless, kInMemory };
constexpr unsigned kComputeBlock = 13, kSharedBlock = 14;

constexpr unsigned kRegisterPacket = 4, kOpcodePacket = 7;
constexpr unsigned kMaxNesting = 3;
constexpr uint32_t kCodeUnitBytes = 128;
constexpr uint32_t kBlitEvent = 30;
constexpr uint32_t kBindless64Bytes = 3;

// The gaps among the compute registers. Those elsewhere are for draws, or tune the chip.
bool is_unknown(uint32_t offset) {
  constexpr std::pair<uint32_t, uint32_t> kGaps[] = {{0xa9be, 0xa9c1}, {0xa9c4, 0xa9df},
                                                     {0xa9f4, 0xa9ff}, {0xb988, 0xb98f},
                                                     {0xb99c, 0xb9bf}, {0xb9ca, 0xb9cf}};
  return offset >= Registers::kCount || std::ranges::any_of(kGaps, [&](const auto& gap) {
           return offset >= gap.first && offset <= gap.second;
         });
}

}  // namespace

void CommandProcessor::run(isa::GpuAddress address, uint32_t dwords, unsigned depth) {
  if (depth > kMaxNesting) invalid("command buffers are nested too deeply");
  if (dwords == 0) return;
  for (std::span<const uint32_t> rest = gpu_.words(address, dwords); !rest.empty();) {
    const uint32_t header = rest.front();
    const unsigned type = pm4::header::kType.of(header);
    if (type != kRegisterPacket && type != kOpcodePacket)
      unsupported("the PM4 packet {:#010x} is not of type 4 or 7", header);
    const size_t size =
        (type == kRegisterPacket ? pm4::header::kRegisterCount : pm4::header::kSize).of(header);
    const std::span<const uint32_t> body = take_body(rest, size);
    if (type == kRegisterPacket) {
      set_registers(pm4::header::kFirstRegister.of(header), body);
    } else {
      execute({pm4::header::kOpcode.of(header), body}, depth);
    }
  }
}

void CommandProcessor::set_registers(uint32_t first, std::span<const uint32_t> values) {
  for (const uint32_t value : values) {
    if (is_unknown(first)) unsupported("the register {:#x} is not emulated", first);
    registers_[first++] = value;
  }
}

void CommandProcessor::execute(const Packet& packet, unsigned depth) {
  switch (packet.opcode) {
    case kIndirectBuffer:
      return run(packet.address(0), packet[pm4::kIndirectBufferSize], depth + 1);
    case kContextRegBunch:
      for (size_t n = 0; n < packet.body.size(); n += 2)
        set_registers(packet[n], std::array{packet[n + 1]});
      return;
    case kLoadState:
    case kLoadStateFragment:
    case kLoadStateGeometry: return load_state(packet);
    case kExecCs: return dispatch({packet[1], packet[2], packet[3]});
    case kExecCsIndirect: return dispatch(gpu_.read_size(packet.address(1)));
    case kBlit: return blit(registers_, gpu_.memory());
    case kMemWrite: return gpu_.write(packet.address(0), packet.from(2));
    case kMemToMem: return add_memory(packet);
    case kWaitRegMem: return check_memory(packet);
    case kEventWrite:
      if (packet[pm4::kEvent] == kBlitEvent) unsupported("tile memory is not emulated");
      if (packet.body.size() > 1) gpu_.words(packet.address(1), 1)[0] = packet[3];
      return;
    // Padding, waits for idle, and state for draws and for preemption.
    case kNop:
    case kWaitMemWrites:
    case kWaitForMe:
    case kWaitForIdle:
    case kSetMarker:
    case kSkipIb2EnableGlobal:
    case kSetDrawState:
    case kSetAmble: return;
    case kDrawIndexOffset:
    case kDrawIndirectMulti: refuse_draw();
    default: unsupported("the PM4 packet {:#04x} is not emulated", packet.opcode);
  }
}

void CommandProcessor::load_state(const Packet& packet) {
  const uint32_t type = packet[pm4::load_state::kType];
  const uint32_t source = packet[pm4::load_state::kSource];
  const uint32_t block = packet[pm4::load_state::kBlock];
  // These only warm caches, or belong to the graphics stages.
  if (source == kBindless || type == kShaderState ||
      (block != kComputeBlock && block != kSharedBlock))
    return;
  if (source > kInMemory || type > kUniformBufferState)
    unsupported("CP_LOAD_STATE6 {:#010x} is not emulated", packet[0]);

  std::span<uint32_t> file = shared_constants_;
  uint32_t unit = 1;
  if (block == kComputeBlock) {
    file = type == kConstantState ? std::span<uint32_t>(constants_) : uniform_buffers_;
    unit = type == kConstantState ? 4 : 2;
  }
  const uint32_t first = packet[pm4::load_state::kOffset] * unit;
  const uint32_t count = packet[pm4::load_state::kUnits] * unit;
  const isa::GpuAddress address = packet.address(1);
  const std::span<const uint32_t> words =
      source == kInPacket ? packet.from(3) : gpu_.words(address, count);
  if (words.size() < count || first + count > file.size())
    invalid("CP_LOAD_STATE6 {:#010x} does not fit", packet[0]);
  std::ranges::copy(words.first(count), file.begin() + first);
}

// Writes the sum of up to three values, each of which may be negated.
void CommandProcessor::add_memory(const Packet& packet) {
  const unsigned words = packet[pm4::mem_to_mem::kIs64Bit] + 1;
  uint64_t sum = 0;
  for (unsigned n = 0; n < 3 && 3 + 2 * n < packet.body.size(); ++n) {
    const std::span<const uint32_t> term = gpu_.words(packet.address(3 + 2 * n), words);
    const uint64_t value = term.front() | uint64_t{term.back()} << 32;
    sum += (packet[pm4::mem_to_mem::kNegated] >> n & 1) != 0 ? 0 - value : value;
  }
  const std::span<uint32_t> result = gpu_.words(packet.address(1), words);
  result.back() = sum >> 32;
  result.front() = static_cast<uint32_t>(sum);
}

void CommandProcessor::check_memory(const Packet& packet) {
  constexpr uint32_t kMemoryEquals = 0x13;
  if (packet[pm4::kWaitCondition] != kMemoryEquals)
    unsupported("CP_WAIT_REG_MEM {:#x} is not emulated", packet[0]);
  require_no_wait((gpu_.memory().read_word(packet.address(1)) & packet[4]) == packet[3]);
}

void CommandProcessor::dispatch(std::array<uint32_t, 3> workgroups) {
  const isa::adreno::ComputeState state = registers_.compute_state();
  std::vector<uint32_t> key;
  for (const Register offset : {kSpCsControl0, kSpCsControl1, kSpCsPrivateMemory, kSpCsCodeLength,
                                kHlsqCsControl, kHlsqCsRange, kHlsqCsControl0, kHlsqCsControl1}) {
    key.push_back(registers_[offset]);
  }
  const auto shader =
      gpu_.shader(registers_.address(kSpCsCode), std::move(key), [&](isa::CodeView code) {
        const uint64_t bytes = uint64_t{registers_[kSpCsCodeLength]} * kCodeUnitBytes;
        if (bytes > code.size()) invalid("the shader runs past the end of its buffer");
        return emu::adreno::load_compute(code.first(bytes), state);
      });

  isa::adreno::Bindings bindings{.constants = constants_,
                                 .uniform_buffers = uniform_buffers_,
                                 .textures = registers_.address(kSpCsTextures),
                                 .samplers = registers_.address(kSpCsSamplers),
                                 .images = registers_.address(kSpCsImages)};
  if (registers_[kHasSharedConstants] != 0) bindings.shared_constants = shared_constants_;
  for (unsigned n = 0; n < bindings.bindless.size(); ++n) {
    const uint64_t base = raw(registers_.address(kSpCsBindlessBase + 2 * n));
    if (base > kBindless64Bytes && base % 4 != kBindless64Bytes)
      unsupported("only 64-byte descriptor slots are emulated");
    bindings.bindless[n] = isa::GpuAddress{base - base % 4};
  }
  gpu_.dispatch({shader, emu::adreno::launch_uniforms(bindings)}, {workgroups});
}

}  // namespace lockstep::harness::shim::adreno
