#include "harness/shim/gcn/command_processor.h"

#include <algorithm>
#include <cstring>

#include "emu/gcn/load.h"
#include "isa/gcn/graphics_registers.h"
#include "isa/gcn/registers.h"

namespace lockstep::harness::shim::gcn {
namespace {

using namespace isa::gcn::regs;
namespace pm4 = isa::gcn::pm4;

enum PacketOpcode : uint8_t {
  kNop = 0x10,
  kSetBase = 0x11,
  kClearState = 0x12,
  kIndexBufferSize = 0x13,
  kDispatchDirect = 0x15,
  kDispatchIndirect = 0x16,
  kSetPredication = 0x20,
  kCondExec = 0x22,
  kDrawIndirect = 0x24,
  kDrawIndexIndirect = 0x25,
  kIndexBase = 0x26,
  kDrawIndex2 = 0x27,
  kContextControl = 0x28,
  kDrawIndirectMulti = 0x2c,
  kDrawIndexAuto = 0x2d,
  kNumInstances = 0x2f,
  kStrmoutBufferUpdate = 0x34,
  kWriteData = 0x37,
  kDrawIndexIndirectMulti = 0x38,
  kWaitRegMem = 0x3c,
  kIndirectBuffer = 0x3f,
  kCopyData = 0x40,
  kPfpSyncMe = 0x42,
  kEventWrite = 0x46,
  kReleaseMem = 0x49,
  kDmaData = 0x50,
  kAcquireMem = 0x58,
  kLoadShRegIndex = 0x63,
  kSetContextReg = 0x69,
  kSetShReg = 0x76,
  kSetUconfigReg = 0x79,
  kSetUconfigRegIndex = 0x7a,
  kSetShRegIndex = 0x9b,
  kLoadContextRegIndex = 0x9f,
  kEventWriteZpass = 0xb1,
  kSetContextRegPairsPacked = 0xb9,
  kSetShRegPairsPacked = 0xbb,
  kSetShRegPairsPackedN = 0xbd,
};

constexpr uint32_t kOneDwordNop = 0xffff1000;
constexpr unsigned kMaxNesting = 2;
constexpr unsigned kMaxChainedBuffers = 1 << 20;

// The registers that a dispatch reads, and those that only say where waves run or what is counted.
bool is_known(uint32_t address) {
  return (address >= kStartX && address <= kPgmHi) || address == kPgmRsrc1 ||
         address == kPgmRsrc2 || (address >= kResourceLimits && address <= kStaticThreadMgmtSe3) ||
         address == kScratchBaseLo || address == kScratchBaseLo + 4 || address == kDispatchTunnel ||
         address == kThreadTraceEnable ||
         (address >= kUserAccum0 && address <= kDispatchInterleave) ||
         (address >= kUserData0 && address <= kUserData15);
}

constexpr unsigned kRegister = 0;  // As a source or a destination.

// Sources and destinations that go through one cache or another are all just memory.
bool is_memory(unsigned select) { return select == 1 || select == 2 || select == 5; }

}  // namespace

void CommandProcessor::run(isa::GpuAddress address, uint32_t dwords, unsigned depth) {
  if (depth > kMaxNesting) invalid("command buffers are nested too deeply");
  unsigned chained = 0;
  for (std::span<const uint32_t> rest = gpu_.words(address, dwords); !rest.empty();) {
    const uint32_t header = rest.front();
    if (pm4::header::kType.of(header) != 3)
      unsupported("the PM4 packet {:#010x} is not of type 3", header);
    const size_t size = header == kOneDwordNop ? 0 : pm4::header::kCount.of(header) + 1;
    const Packet packet{pm4::header::kOpcode.of(header), take_body(rest, size)};
    if (pm4::kPredicated.of(header) != 0 && skips_predicated_) continue;
    if (packet.opcode == kCondExec) {
      if (gpu_.memory().read_word(packet.address(0)) == 0)
        rest = rest.subspan(std::min<size_t>(packet[pm4::kExecCount], rest.size()));
    } else if (packet.opcode != kIndirectBuffer) {
      execute(packet);
    } else if (packet[pm4::indirect_buffer::kChain] == 0) {
      run(packet.address(0), packet[pm4::indirect_buffer::kSize], depth + 1);
    } else {
      if (++chained > kMaxChainedBuffers) invalid("a chain of command buffers does not end");
      rest = gpu_.words(packet.address(0), packet[pm4::indirect_buffer::kSize]);
    }
  }
}

void CommandProcessor::execute(const Packet& packet) {
  switch (packet.opcode) {
    case kSetShReg:
    case kSetShRegIndex: return set_registers(kFirstShaderRegister, packet);
    case kSetContextReg: return set_registers(kFirstContextRegister, packet);
    case kSetUconfigReg:
    case kSetUconfigRegIndex: return set_registers(kFirstUconfigRegister, packet);
    case kSetContextRegPairsPacked: return set_register_pairs(kFirstContextRegister, packet);
    case kSetShRegPairsPacked:
    case kSetShRegPairsPackedN: return set_register_pairs(kFirstShaderRegister, packet);
    case kLoadContextRegIndex: return load_registers(kFirstContextRegister, packet);
    case kLoadShRegIndex: return load_registers(kFirstShaderRegister, packet);
    case kEventWriteZpass: return graphics_.write_sample_counts(packet.address(0));
    case kSetPredication: return set_predication(packet);
    case kClearState: return registers_.clear_state();
    case kNumInstances: return registers_.set(vgt::kNumInstances, packet[0]);
    case kIndexBase: return graphics_.set_index_base(packet.address(0));
    case kIndexBufferSize: return graphics_.set_index_count(packet[0]);
    case kDrawIndexAuto: return graphics_.draw_auto(packet);
    case kDrawIndex2: return graphics_.draw_indexed(packet);
    case kDrawIndirect:
    case kDrawIndirectMulti: return graphics_.draw_indirect(packet, indirect_base_, false);
    case kDrawIndexIndirect:
    case kDrawIndexIndirectMulti: return graphics_.draw_indirect(packet, indirect_base_, true);
    case kStrmoutBufferUpdate: return graphics_.update_feedback_buffer(packet);
    case kEventWrite: return write_event(packet);
    case kDispatchDirect: return dispatch({packet[0], packet[1], packet[2]}, packet[3]);
    case kDispatchIndirect: return dispatch_indirect(packet);
    case kSetBase: indirect_base_ = packet.address(1); return;
    case kDmaData: return dma_data(packet);
    case kWriteData: return write_data(packet);
    case kCopyData: return copy_data(packet);
    case kReleaseMem: return release_mem(packet);
    case kWaitRegMem: return wait_reg_mem(packet);
    // Padding, cache flushes, waits for idle, and the saving of registers.
    case kNop:
    case kPfpSyncMe:
    case kAcquireMem:
    case kContextControl: return;
    default: unsupported("the PM4 packet {:#04x} is not emulated", packet.opcode);
  }
}

void CommandProcessor::set_register(uint32_t first, uint32_t index, uint32_t value) {
  const uint32_t address = first + 4 * index;
  if (first == kFirstShaderRegister && address >= kFirstComputeRegister && !is_known(address))
    unsupported("the compute register {:#x} is not emulated", address);
  registers_.set(address, value);
}

void CommandProcessor::set_registers(uint32_t first, const Packet& packet) {
  uint32_t index = packet[pm4::kRegisterOffset];
  for (const uint32_t value : packet.from(1)) set_register(first, index++, value);
}

// After a count, each word of two indices is followed by their two values.
void CommandProcessor::set_register_pairs(uint32_t first, const Packet& packet) {
  for (size_t at = 1; at < packet.body.size(); at += 3) {
    for (const unsigned n : {0, 1})
      set_register(first, extract_bits(packet[at], 16 * n, 16), packet[at + 1 + n]);
  }
}

void CommandProcessor::load_registers(uint32_t first, const Packet& packet) {
  using namespace pm4::load_register;
  if (packet[kIndirectModes] != 0 || packet[kHasOffsets] != 0)
    unsupported("loading registers by offsets is not emulated");
  uint32_t index = packet[kFirst];
  for (const uint32_t value : gpu_.words(packet.address(0), packet[kCount]))
    set_register(first, index++, value);
}

void CommandProcessor::set_predication(const Packet& packet) {
  using namespace pm4::set_predication;
  const unsigned operation = packet[kOperation];
  skips_predicated_ = false;
  if (operation == kClear) return;
  if (operation != kBool64 && operation != kBool32)
    unsupported("SET_PREDICATION by the results of queries is not emulated");
  const auto value = gpu_.words(packet.address(1), operation == kBool64 ? 2 : 1);
  skips_predicated_ = ((value.front() | value.back()) != 0) != (packet[kDrawsIfSet] != 0);
}

// Only the events of queries have an address. The rest flush caches and wait.
void CommandProcessor::write_event(const Packet& packet) {
  // It chooses the counter of samples, which is the only one here.
  if (packet[pm4::kEventType] == pm4::kPixelPipeStatControl) return;
  if (packet[pm4::kEventType] == pm4::kZpassDone ||
      packet[pm4::kEventType] == pm4::kPixelPipeStatDump)
    return graphics_.write_sample_counts(packet.address(1));
  if (packet[pm4::kEventType] == pm4::kStreamoutFlush) registers_.set(vgt::kCpStrmoutCntl, 1);
  if (packet.body.size() > 1)
    unsupported("the query of EVENT_WRITE {} is not emulated", packet[pm4::kEventType]);
}

// The packet gives where the grid ends, not its size.
void CommandProcessor::dispatch(std::array<uint32_t, 3> end, uint32_t initiator) {
  const RegisterFile& r = registers_;
  emu::Grid grid;
  std::array<uint16_t, 3> size{};
  for (unsigned axis = 0; axis < 3; ++axis) {
    const uint32_t threads = r[kNumThreadX + 4 * axis];
    size[axis] = kNumThreadFull.of(threads);
    if (kPartialTgEn.of(initiator) != 0) grid.last_size[axis] = kNumThreadPartial.of(threads);
    if (kUseThreadDimensions.of(initiator) != 0 && size[axis] != 0) {
      grid.last_size[axis] = end[axis] % size[axis];
      end[axis] = divide_up(uint64_t{end[axis]}, size[axis]);
    }
    if (kForceStartAt000.of(initiator) == 0) grid.base[axis] = r[kStartX + 4 * axis];
    if (end[axis] <= grid.base[axis]) return;
    grid.count[axis] = end[axis] - grid.base[axis];
  }
  const isa::gcn::Model& model = isa::gcn::model(gpu_.target(), kCsWave32.of(initiator) != 0);
  const auto state = isa::gcn::ComputeState::from_registers(r[kPgmRsrc1], r[kPgmRsrc2],
                                                            r[kTmpringSize], size, model);
  const isa::GpuAddress code = r.base(kPgmLo);
  const auto shader = gpu_.shader(
      code,
      {r[kPgmRsrc1], r[kPgmRsrc2], r[kTmpringSize], size[0], size[1], size[2], model.wave_size},
      [&](isa::CodeView bytes) { return emu::gcn::load_compute(bytes, state); });
  const std::vector<uint32_t> user_data = r.row(kUserData0, isa::gcn::kMaxComputeUserSgprs);
  gpu_.dispatch(
      {shader, emu::gcn::launch_uniforms(user_data, code, r.base(kComputeBorderColorBase))}, grid);
}

// A compute queue's packet holds an address, and the graphics queue's an offset from SET_BASE.
void CommandProcessor::dispatch_indirect(const Packet& packet) {
  const isa::GpuAddress size =
      packet.body.size() == 3 ? packet.address(0) : indirect_base_ + packet[0];
  dispatch(gpu_.read_size(size), packet.body.back());
}

void CommandProcessor::dma_data(const Packet& packet) {
  constexpr unsigned kGds = 1, kImmediate = 2, kNowhere = 2;
  const unsigned source = packet[pm4::dma_data::kSrcSel];
  const unsigned destination = packet[pm4::dma_data::kDstSel];
  const uint32_t bytes = packet[pm4::dma_data::kByteCount];
  if (destination == kNowhere || bytes == 0) return;
  if (source == kGds || destination == kGds || packet[pm4::dma_data::kAddressModes] != 0) {
    unsupported("DMA_DATA to or from GDS or registers is not emulated");
  }
  if (source == kImmediate) {
    std::ranges::fill(gpu_.words(packet.address(3), bytes / 4), packet[1]);
    return;
  }
  std::memmove(gpu_.memory().at(packet.address(3), bytes).data(),
               gpu_.memory().at(packet.address(1), bytes).data(), bytes);
}

void CommandProcessor::write_data(const Packet& packet) {
  if (packet[pm4::write_data::kDstSel] == kRegister && 4 * packet[1] == vgt::kCpStrmoutCntl)
    return registers_.set(vgt::kCpStrmoutCntl, packet[3]);
  if (!is_memory(packet[pm4::write_data::kDstSel]) || packet[pm4::write_data::kOneAddress] != 0) {
    unsupported("WRITE_DATA to registers or to one address is not emulated");
  }
  gpu_.write(packet.address(1), packet.from(3));
}

void CommandProcessor::copy_data(const Packet& packet) {
  constexpr unsigned kImmediate = 5;
  const unsigned source = packet[pm4::copy_data::kSrcSel];
  if (!is_memory(source) || !is_memory(packet[pm4::copy_data::kDstSel])) {
    unsupported("COPY_DATA of registers, counters or timestamps is not emulated");
  }
  const unsigned count = 1 + packet[pm4::copy_data::kIs64Bit];
  gpu_.write(packet.address(3), source == kImmediate ? packet.from(1, count).first(count)
                                                     : gpu_.words(packet.address(1), count));
}

void CommandProcessor::release_mem(const Packet& packet) {
  // No data, 32 bits or 64; what follows is timestamps and GDS.
  const unsigned count = packet[pm4::kReleaseDataSel];
  if (count > 2) unsupported("RELEASE_MEM of a timestamp or of GDS is not emulated");
  gpu_.write(packet.address(2), packet.from(4, count).first(count));
}

void CommandProcessor::wait_reg_mem(const Packet& packet) {
  const bool polls_memory = packet[pm4::wait_reg_mem::kMemSpace] == 1;
  if (!polls_memory && 4 * packet[1] != vgt::kCpStrmoutCntl)
    unsupported("WAIT_REG_MEM on a register is not emulated");
  const uint32_t value = (polls_memory ? gpu_.memory().read_word(packet.address(1))
                                       : registers_[vgt::kCpStrmoutCntl]) &
                         packet[4];
  const uint32_t wanted = packet[3];
  const std::array holds{true,
                         value < wanted,
                         value <= wanted,
                         value == wanted,
                         value != wanted,
                         value >= wanted,
                         value > wanted,
                         false};
  require_no_wait(holds[packet[pm4::wait_reg_mem::kFunction]]);
}

}  // namespace lockstep::harness::shim::gcn
