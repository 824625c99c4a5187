// Commands and registers are from Mesa's gen90.xml.
#include "harness/shim/gen/streamer.h"

#include <algorithm>

#include "isa/gen/commands.h"
#include "support/bits.h"
#include "support/error.h"

namespace lockstep::harness::shim::gen {
namespace {

namespace fields = isa::gen::command;
namespace primitive = isa::gen::state::primitive;

// Past this a batch is taken to loop for ever.
constexpr uint64_t kMaxPackets = 1 << 26;

// The bits of a header that name the command: 31:23 for the streamer's own, else 31:16.
enum Command : uint32_t {
  kNoop = 0x00 << 23,
  kArbitrationCheck = 0x05 << 23,
  kBatchEnd = 0x0A << 23,
  kPredicate = 0x0C << 23,
  kSetApplication = 0x0E << 23,
  kMath = 0x1A << 23,
  kSemaphoreWait = 0x1C << 23,
  kStoreImmediate = 0x20 << 23,
  kLoadRegisterImmediate = 0x22 << 23,
  kStoreRegister = 0x24 << 23,
  kLoadRegisterMemory = 0x29 << 23,
  kLoadRegisterRegister = 0x2A << 23,
  kCopyMemory = 0x2E << 23,
  kBatchStart = 0x31 << 23,
  kStateBaseAddress = 0x6101 << 16,
  kPipelineSelect = 0x6904 << 16,
  kMediaFrontEnd = 0x7000 << 16,
  kMediaConstants = 0x7001 << 16,
  kMediaDescriptors = 0x7002 << 16,
  kMediaFlush = 0x7004 << 16,
  kWalker = 0x7105 << 16,
  kPipeControl = 0x7A00 << 16,
  kPrimitive = 0x7B00 << 16,
};

constexpr uint32_t kPredicateSource0 = 0x2400;
constexpr uint32_t kPredicateSource1 = 0x2408;
constexpr uint32_t kPredicateResult = 0x2418;
constexpr uint32_t kDispatchSize = 0x2500;
constexpr uint32_t kGeneralPurpose = 0x2600;

// The first offset, and how many dwords.
constexpr std::pair<uint32_t, unsigned> kRegisters[] = {
    {kPredicateSource0, 4},
    {kPredicateResult, 1},
    {primitive::kStartVertex, 5},
    {primitive::kExtendedRegisters, 3},
    {kDispatchSize, 3},
    {kGeneralPurpose, 32},
    // These tune caches, preemption and draws.
    {0x20D8, 1},  // CS_DEBUG_MODE2
    {0x2580, 1},  // CS_CHICKEN1
    {0x7000, 3},  // CACHE_MODE_0, CACHE_MODE_1, GT_MODE
    {0x7014, 1},  // COMMON_SLICE_CHICKEN2
    {0x7034, 1},  // L3CNTLREG
    {0x2090, 1},  // 3D_CHICKEN3
    {0xE18C, 1},  // SAMPLER_MODE
    {0xE194, 1},  // HALF_SLICE_CHICKEN7
    {0x6604, 1},  // FF_MODE2
    {0x7010, 1},  // COMMON_SLICE_CHICKEN1
    {0x7018, 1},  // HIZ_CHICKEN
    {0x7304, 1},  // COMMON_SLICE_CHICKEN3
    {0xB134, 1},  // L3ALLOC
    // The table that compression uses, for the render and the compute engine.
    {0x4200, 3},
    {0x42C0, 3},
};

uint32_t command_of(uint32_t header) { return header & ~low_bits(header >> 29 == 0 ? 23 : 16); }

// The streamer's first sixteen commands, and the pipeline's of subtype 1, have no length field.
unsigned length_of(uint32_t header) {
  const bool single = command_of(header) < 0x10 << 23 || header >> 27 == 0b01101;
  if (header >> 16 == isa::gen::state::kSoDeclList) return fields::kLongLength.of(header) + 2;
  return single ? 1 : fields::kLength.of(header) + 2;
}

}  // namespace

void Streamer::run(isa::GpuAddress batch) {
  std::optional<isa::GpuAddress> caller;
  isa::GpuAddress next = batch;
  for (uint64_t packets = 0; packets < kMaxPackets; ++packets) {
    const uint32_t header = gpu_.words(next, 1)[0];
    const uint32_t command = command_of(header);
    const Packet packet{command, gpu_.words(next, length_of(header))};
    next = next + packet.body.size_bytes();
    if (command == kBatchEnd) {
      if (!caller) return;
      next = *caller;
      caller.reset();
    } else if (command != kBatchStart) {
      execute(packet);
    } else if (packet[fields::batch_start::kPredicated] == 0 || predicate()) {
      if (packet[fields::batch_start::kSecondLevel] != 0 && !caller) caller = next;
      next = address_in(packet, 1);
    }
  }
  invalid("a batch does not end");
}

void Streamer::execute(Packet packet) {
  switch (packet.opcode) {
    case kNoop:
    case kArbitrationCheck:
    case kSetApplication:
    case kMediaFlush: return;
    case kPredicate: return set_predicate(packet[0]);
    case kMath: return calculate(packet);
    case kSemaphoreWait: return check_semaphore(packet);
    case kStoreImmediate: return gpu_.write(address_in(packet, 1), packet.from(3));
    case kCopyMemory:
      return gpu_.write(address_in(packet, 1), gpu_.words(address_in(packet, 3), 1));
    case kLoadRegisterImmediate: return load_registers(packet);
    case kLoadRegisterMemory: reg(packet[1]) = gpu_.words(address_in(packet, 2), 1)[0]; return;
    case kLoadRegisterRegister: reg(packet[2]) = reg(packet[1]); return;
    case kStoreRegister:
      if (packet[fields::store_register::kPredicated] == 0 || predicate())
        gpu_.write(address_in(packet, 2), {&reg(packet[1]), 1});
      return;
    case kPipelineSelect:
      if (packet[fields::pipeline_select::kWritesPipeline] != 0)
        gpgpu_selected_ = packet[fields::pipeline_select::kPipeline] == 2;
      return;
    case kStateBaseAddress: return state_.set_bases(packet);
    case kMediaFrontEnd: return media_.set_front_end(packet);
    case kMediaConstants: return media_.load_constants(packet);
    case kMediaDescriptors: return media_.load_descriptors(packet);
    case kWalker: return walk(packet);
    case kPipeControl: return finish_pipe_control(packet);
    case kPrimitive: return draw(packet);
    default: return graphics_.set_state(packet);
  }
}

uint32_t& Streamer::reg(uint32_t offset) {
  // Gen12 may count from the engine's own registers, and no other lies so low.
  constexpr uint32_t kRenderEngine = 0x2000;
  if (offset < kRenderEngine && state_.model.encoding == isa::gen::kGen12Encoding)
    offset += kRenderEngine;
  const uint32_t buffer = (offset - isa::gen::state::so::kWriteOffsetRegister) / 4;
  if (buffer < isa::kFeedbackBuffers) return graphics_.feedback_offsets()[buffer];
  for (const auto& [first, dwords] : kRegisters) {
    if (offset >= first && offset < first + 4 * dwords) return registers_[offset];
  }
  unsupported("the Intel register {:#x} is not emulated", offset);
}

uint64_t Streamer::read_pair(uint32_t offset) {
  return reg(offset) | uint64_t{reg(offset + 4)} << 32;
}

bool Streamer::predicate() { return (reg(kPredicateResult) & 1) != 0; }

void Streamer::load_registers(Packet packet) {
  for (size_t i = 1; i + 1 < packet.body.size(); i += 2) reg(packet[i]) = packet[i + 1];
}

void Streamer::calculate(Packet packet) {
  enum : uint32_t { kSourceA = 0x20, kSourceB, kAccumulator = 0x31, kZero, kCarry };
  enum : uint32_t {
    kAluNoop,
    kLoad = 0x080,
    kLoadZero,
    kAdd = 0x100,
    kSubtract,
    kAnd,
    kOr,
    kXor,
    kStore = 0x180
  };
  constexpr uint32_t kInvert = 0x400;
  uint64_t a = 0;
  uint64_t b = 0;
  uint64_t accumulator = 0;
  bool carry = false;
  const auto read = [&](uint32_t operand) -> uint64_t {
    if (operand == kAccumulator) return accumulator;
    if (operand == kZero || operand == kCarry) {
      return (operand == kZero ? accumulator == 0 : carry) ? ~uint64_t{0} : 0;
    }
    return read_pair(kGeneralPurpose + 8 * operand);
  };
  for (const uint32_t word : packet.from(1)) {
    const uint32_t to = fields::alu::kOperand1.of(word);
    const uint32_t from = fields::alu::kOperand2.of(word);
    const uint64_t flip = (fields::alu::kOpcode.of(word) & kInvert) != 0 ? ~uint64_t{0} : 0;
    switch (fields::alu::kOpcode.of(word) & ~kInvert) {
      case kAluNoop: break;
      case kLoad: (to == kSourceA ? a : b) = read(from) ^ flip; break;
      case kLoadZero: (to == kSourceA ? a : b) = flip; break;
      case kAdd: carry = __builtin_add_overflow(a, b, &accumulator); break;
      case kSubtract: carry = __builtin_sub_overflow(a, b, &accumulator); break;
      case kAnd: accumulator = a & b; break;
      case kOr: accumulator = a | b; break;
      case kXor: accumulator = a ^ b; break;
      case kStore: {
        const uint64_t value = read(from) ^ flip;
        reg(kGeneralPurpose + 8 * to) = value;
        reg(kGeneralPurpose + 8 * to + 4) = value >> 32;
        break;
      }
      default: unsupported("the MI_MATH instruction {:#010x} is not emulated", word);
    }
  }
}

void Streamer::set_predicate(uint32_t header) {
  enum Test : uint8_t { kTrue, kFalse, kSourcesEqual, kDeltasEqual };
  enum Load : uint8_t { kPlain = 2, kInverted };
  const unsigned test = fields::set_predicate::kCompare.of(header);
  const unsigned load = fields::set_predicate::kLoad.of(header);
  if (test == kDeltasEqual || load < kPlain)
    unsupported("the MI_PREDICATE {:#010x} is not emulated", header);
  const bool equal = read_pair(kPredicateSource0) == read_pair(kPredicateSource1);
  const bool value = (test == kSourcesEqual ? equal : test == kTrue) != (load == kInverted);
  const bool old = predicate();
  reg(kPredicateResult) = std::array{value, old && value, old || value,
                                     old != value}[fields::set_predicate::kCombine.of(header)];
}

void Streamer::check_semaphore(Packet packet) {
  // Drivers poll these until the compression table's cache has been emptied, which takes no time.
  constexpr std::array kInvalidations{0x4208u, 0x42C8u};
  if (packet[fields::semaphore_wait::kPollsRegister] != 0 &&
      std::ranges::count(kInvalidations, packet[2]) != 0)
    return;
  const unsigned test = packet[fields::semaphore_wait::kCompare];
  if (packet[fields::semaphore_wait::kPollsRegister] != 0 || test > 5)
    unsupported("the MI_SEMAPHORE_WAIT {:#010x} is not emulated", packet[0]);
  const uint32_t found = gpu_.words(address_in(packet, 2), 1)[0];
  const uint32_t data = packet[1];
  const std::array holds{found > data,  found >= data, found < data,
                         found <= data, found == data, found != data};
  require_no_wait(holds[test]);
}

// Its flushes and stalls have nothing to wait for.
void Streamer::finish_pipe_control(Packet packet) {
  enum Write : uint8_t { kNothing, kImmediate, kDepthCount, kTimestamp };
  const unsigned afterwards = packet[fields::pipe_control::kPostSync];
  if (afterwards == kTimestamp || packet[fields::pipe_control::kWritesRegister] != 0)
    unsupported("a PIPE_CONTROL that writes a timestamp or a register is not emulated");
  if (afterwards == kImmediate) gpu_.write(address_in(packet, 2), packet.from(4, 2).first(2));
  if (afterwards == kDepthCount) {
    gpu_.write(address_in(packet, 2),
               std::bit_cast<std::array<uint32_t, 2>>(graphics_.samples_passed()));
  }
}

void Streamer::walk(Packet packet) {
  if (!gpgpu_selected_) invalid("a walker runs while the GPGPU pipeline is not selected");
  if (packet[fields::walker::kPredicated] != 0 && !predicate()) return;
  std::optional<std::array<uint32_t, 3>> size;
  if (packet[fields::walker::kIndirect] != 0)
    size = {reg(kDispatchSize), reg(kDispatchSize + 4), reg(kDispatchSize + 8)};
  media_.walk(packet, size);
}

void Streamer::draw(Packet packet) {
  using namespace primitive;
  if (gpgpu_selected_) invalid("a 3DPRIMITIVE runs while the GPGPU pipeline is selected");
  if (packet[kEndOffset] != 0) unsupported("a 3DPRIMITIVE with an end offset is not emulated");
  if (packet[kPredicated] != 0 && !predicate()) return;
  const std::span<const uint32_t> own = packet.from(kParameters, 5);
  GraphicsPipeline::Parameters parameters{own[0], own[1], own[2], own[3], own[4]};
  if (packet[kIndirect] != 0) {
    parameters = {reg(kVertexCount), reg(kStartVertex), reg(kInstanceCount), reg(kStartInstance),
                  reg(kBaseVertex)};
  }
  for (unsigned n = 0; n < parameters.extended.size() && packet[kHasExtendedParameters] != 0; ++n)
    parameters.extended[n] =
        packet[kIndirect] != 0 ? reg(kExtendedRegisters + 4 * n) : packet[kExtendedParameters + n];
  graphics_.draw(parameters, packet[kIndexed] != 0);
}

}  // namespace lockstep::harness::shim::gen
