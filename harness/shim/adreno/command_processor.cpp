#include "harness/shim/adreno/command_processor.h"

#include <algorithm>

#include "harness/shim/adreno/blit.h"
#include "harness/shim/adreno/draw.h"
#include "harness/shim/fixed_function.h"
#include "isa/adreno/raster_registers.h"

namespace lockstep::harness::shim::adreno {
namespace {

namespace pm4 = isa::adreno::pm4;
namespace regs = isa::adreno::regs;

constexpr unsigned kMaxNesting = 4;

[[noreturn]] void refuse_tiles() {
  unsupported("tile memory is not emulated: set TU_DEBUG=sysmem,noubwc");
}

// How many of the dwords after a CP_COND_REG_EXEC do not run.
uint32_t skipped_by(const Packet& packet, uint32_t predicates) {
  using namespace pm4::condition;
  if (packet[kMode] == kPredicateMode)
    return (predicates >> packet[kPredicate] & 1) != 0 ? 0 : packet[kSize];
  // Without concurrent binning, there is one thread, and it renders.
  if (packet[kMode] == kThreadMode) return packet[kInRenderThread] != 0 ? 0 : packet[kSize];
  require_value(packet[kMode], kRenderMode, "CP_COND_REG_EXEC's mode");
  return packet[kInDirectRendering] != 0 ? 0 : packet[kSize];
}

void check_marker(const Packet& packet) {
  using namespace pm4::marker;
  const uint32_t mode = packet[kMode];
  if (packet[kIsOfPower] == 0 && mode >= kFirstBinningMode && mode <= kLastBinningMode)
    refuse_tiles();
}

// The packet has an address at `word`, and then the number of indices there.
emu::raster::Indices indices_of(const Packet& packet, size_t word) {
  const uint8_t bytes = 1 << packet[pm4::draw::kLog2IndexBytes];
  if (bytes > 4) invalid("an index cannot have {} bytes", bytes);
  return {packet.address(word), uint64_t{packet[word + 2]} * bytes, bytes};
}

emu::raster::Topology topology_of(const Packet& packet) {
  using namespace pm4::draw;
  constexpr uint32_t kRectangles = 8;
  constexpr std::array<uint8_t, 10> kTopologies{9, 2, 3, 4, 6, 5, 10, 11, 12, 13};
  if (packet[kTopology] > kPatchesOfNone) return emu::raster::Topology::kPatchList;
  if (packet[kTopology] == kRectangles) return emu::raster::Topology::kDiagonalList;
  return decode_listed<emu::raster::Topology>(packet[kTopology], kTopologies, "the topology");
}

isa::Tessellator tessellator_for(const Packet& packet, const isa::adreno::Registers& registers) {
  constexpr std::array<uint8_t, 3> kDomains{2, 1, 0}, kSpacings{0, 2, 3};
  isa::Tessellator tessellator = tessellator_of(
      decode_listed<isa::Domain>(packet[pm4::draw::kDomain], kDomains, "the patch type"),
      decode_listed<isa::Spacing>(registers[regs::kSpacing], kSpacings, "the spacing"),
      registers[regs::kTessellatorOutput]);
  // The chip names the winding with the domain's origin at the lower left.
  tessellator.clockwise = !tessellator.clockwise;
  return tessellator;
}

}  // namespace

void CommandProcessor::run(isa::GpuAddress address, uint32_t dwords, unsigned depth) {
  using namespace pm4::header;
  if (depth > kMaxNesting) invalid("command buffers are nested too deeply");
  if (dwords == 0) return;
  for (std::span<const uint32_t> rest = gpu_.words(address, dwords); !rest.empty();) {
    const uint32_t header = rest.front();
    if (kType.of(header) == kRegisters) {
      context_.set_registers(kFirstRegister.of(header), take_body(rest, kRegisterCount.of(header)));
      continue;
    }
    if (kType.of(header) != kCommand)
      unsupported("the PM4 packet {:#010x} is not of type 4 or 7", header);
    const Packet packet{kOpcode.of(header), take_body(rest, kSize.of(header))};
    if (packet.opcode != pm4::kCondRegExec) {
      execute(packet, depth);
      continue;
    }
    const uint32_t skipped = skipped_by(packet, predicates_);
    if (skipped > rest.size()) invalid("CP_COND_REG_EXEC skips past the end of its buffer");
    rest = rest.subspan(skipped);
  }
}

void CommandProcessor::execute(const Packet& packet, unsigned depth) {
  switch (packet.opcode) {
    case pm4::kIndirectBuffer:
      return run(packet.address(0), packet[pm4::kIndirectBufferSize], depth + 1);
    case pm4::kContextRegBunch:
      for (size_t n = 0; n < packet.body.size(); n += 2)
        context_.set_registers(packet[n], std::array{packet[n + 1]});
      return;
    case pm4::kRegWrite: return context_.set_registers(packet[1], std::array{packet[2]});
    case pm4::kLoadState:
    case pm4::kLoadStateFragment:
    case pm4::kLoadStateGeometry: return context_.load_state(packet);
    case pm4::kSetDrawState: return set_groups(packet, depth);
    case pm4::kSetMarker: return check_marker(packet);
    case pm4::kExecCs: return dispatch({packet[1], packet[2], packet[3]});
    case pm4::kExecCsIndirect: return dispatch(gpu_.read_size(packet.address(1)));
    case pm4::kDrawIndexOffset: run_groups(depth); return draw_directly(packet);
    case pm4::kDrawIndirectMulti: run_groups(depth); return draw_indirectly(packet);
    case pm4::kDrawAuto: run_groups(depth); return draw_captured(packet);
    case pm4::kMemToReg:
    case pm4::kRegToMem:
    case pm4::kRegModify: return transfer_register(packet);
    case pm4::kBlit: return blit(context_.registers(), gpu_.memory());
    case pm4::kMemWrite: return gpu_.write(packet.address(0), packet.from(2));
    case pm4::kMemcpy:
      return gpu_.write(packet.address(3), gpu_.words(packet.address(1), packet[0]));
    case pm4::kMemToMem: return add_memory(packet);
    case pm4::kWaitRegMem: return check_memory(packet);
    case pm4::kRegTest:
      require_value(packet[pm4::reg_test::kSetsPredicates], 1, "CP_REG_TEST's PRED_UPDATE");
      predicates_ = (predicates_ & ~packet[1]) | (packet[2] & packet[1]);
      return;
    case pm4::kEventWrite: return write_event(packet);
    // Padding, waits for idle, and state for binning and for preemption.
    case pm4::kNop:
    case pm4::kWaitMemWrites:
    case pm4::kWaitForMe:
    case pm4::kWaitForIdle:
    case pm4::kSkipIb2EnableGlobal:
    case pm4::kSkipIb2EnableLocal:
    case pm4::kSetSubdrawSize:
    case pm4::kSetMode:
    case pm4::kSetVisibilityOverride:
    case pm4::kWaitTimestamp:
    case pm4::kThreadControl:
    case pm4::kResourceList:
    case pm4::kBinningCounts:
    case pm4::kModifyTimestamp:
    case pm4::kCacheInvalidate:
    case pm4::kSetAmble: return;
    default: unsupported("the PM4 packet {:#04x} is not emulated", packet.opcode);
  }
}

void CommandProcessor::write_event(const Packet& packet) {
  using namespace pm4::event;
  if (packet[kEvent] == kTileBlit) refuse_tiles();
  if (packet[kEvent] == kPrimitiveCounts) return stream_out_.write_counts();
  if (const uint32_t buffer = packet[kEvent] - kFlushStream0; buffer < isa::kFeedbackBuffers)
    return stream_out_.write_offset(buffer);
  if (packet[kWritesSampleCount] != 0) return count_samples(packet);
  if (packet[kIsOnChip] != 0) return;  // Only concurrent binning waits for these.
  require_value(packet[kValueSource], 0, "the source of an event's value");
  if (packet[kEvent] == kSamplesPassed) {
    return gpu_.write(context_.registers().address(regs::kRbSampleCountAddress),
                      std::bit_cast<std::array<uint32_t, 2>>(samples_passed_));
  }
  if (packet.body.size() > 1) gpu_.words(packet.address(1), 1)[0] = packet[3];
}

void CommandProcessor::count_samples(const Packet& packet) {
  using namespace pm4::event;
  using Words = std::array<uint32_t, 2>;
  const isa::GpuAddress query = packet.address(1);
  const auto read = [&](uint32_t offset) {
    Words words;
    gpu_.memory().read(query + offset, words);
    return std::bit_cast<uint64_t>(words);
  };
  gpu_.write(query + (packet[kEndsQuery] != 0 ? kEndOffset : 0),
             std::bit_cast<Words>(samples_passed_));
  if (packet[kAccumulates] != 0)
    gpu_.write(query + kResultOffset,
               std::bit_cast<Words>(read(kResultOffset) + samples_passed_ - read(0)));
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
  constexpr uint32_t kEqual = 3, kNotEqual = 4;
  const uint32_t compare = packet[pm4::wait::kCompare];
  if (packet[pm4::wait::kPolled] != pm4::wait::kMemory ||
      (compare != kEqual && compare != kNotEqual))
    unsupported("CP_WAIT_REG_MEM {:#x} is not emulated", packet[0]);
  const bool is_equal = (gpu_.memory().read_word(packet.address(1)) & packet[4]) == packet[3];
  require_no_wait(is_equal == (compare == kEqual));
}

// Only the forms that move transform feedback's offsets. The counters that queries read this way
// are not kept, and would all be zero.
void CommandProcessor::transfer_register(const Packet& packet) {
  using namespace pm4::transfer;
  const uint32_t offset = packet[kRegister];
  if (packet.opcode == pm4::kMemToReg) {
    require_value(packet[kLoadCount], 1, "CP_MEM_TO_REG's count");
    const uint32_t word = gpu_.memory().read_word(packet.address(1));
    return context_.set_registers(offset, std::array{word << 2 * packet[kScalesByFour]});
  }
  if (packet.opcode == pm4::kRegToMem) {
    require_value(offset, regs::kCpScratch0, "reading the register");
    require_value(packet[kStoreCount], 1, "CP_REG_TO_MEM's count");
    require_value(packet[kStoreModes], 0, "CP_REG_TO_MEM's mode");
    return gpu_.write(packet.address(1), context_.registers().range(offset, 1));
  }
  if (offset >= isa::adreno::Registers::kCount ||
      (packet[kIsOfScratch] | packet[kRotation] | packet[kRegisterOperands]) != 0)
    unsupported("CP_REG_RMW {:#010x} is not emulated", packet[0]);
  const uint32_t kept = context_.registers()[offset] & packet[1];
  context_.set_registers(offset,
                         std::array{packet[kAdds] != 0 ? kept + packet[2] : kept | packet[2]});
}

void CommandProcessor::dispatch(std::array<uint32_t, 3> workgroups) {
  gpu_.dispatch(context_.launch(isa::Stage::kCompute), {workgroups});
}

void CommandProcessor::set_groups(const Packet& packet, unsigned depth) {
  using namespace pm4::draw_state;
  for (uint32_t entry = 0; entry < packet.body.size(); entry += kEntryWords) {
    if (packet[kDisablesAll + entry] != 0) {
      groups_ = {};
      continue;
    }
    const Group group{.address = packet.address(entry + 1),
                      .dwords = packet[kDisables + entry] != 0 ? 0 : packet[kSize + entry],
                      .in_binning = packet[kInBinning + entry] != 0,
                      .in_direct_rendering = packet[kInDirectRendering + entry] != 0,
                      .is_pending = true};
    if (packet[kRunsNow + entry] == 0) {
      groups_[packet[kGroup + entry]] = group;
    } else if (group.in_direct_rendering) {
      run(group.address, group.dwords, depth + 1);
    }
  }
}

// The binning pass has a vertex shader of its own, which direct rendering never runs. So its state
// is laid over a copy of the context, to check that shader's code.
void CommandProcessor::run_groups(unsigned depth) {
  std::vector<Group> for_binning;
  for (Group& group : groups_) {
    if (!std::exchange(group.is_pending, false) || group.dwords == 0) continue;
    if (group.in_direct_rendering) {
      run(group.address, group.dwords, depth + 1);
    } else if (group.in_binning) {
      for_binning.push_back(group);
    }
  }
  if (for_binning.empty()) return;
  Context direct = context_;
  for (const Group& group : for_binning) run(group.address, group.dwords, depth + 1);
  if (const auto shader = context_.shader(isa::Stage::kVertex)) gpu_.check(*shader);
  context_ = std::move(direct);
}

void CommandProcessor::draw_directly(const Packet& packet) {
  using namespace pm4::draw;
  const isa::adreno::Registers& registers = context_.registers();
  emu::raster::Geometry geometry{.first = registers[regs::kVfdIndexOffset],
                                 .count = packet[2],
                                 .first_instance = registers[regs::kVfdInstanceOffset],
                                 .instances = packet[1]};
  if (packet[kSource] == kIndexBuffer) {
    geometry.vertex_offset = static_cast<int32_t>(std::exchange(geometry.first, packet[3]));
    geometry.indices = indices_of(packet, 4);
  } else {
    require_value(packet[kSource], kCounter, "the source of indices");
  }
  draw(packet, geometry);
}

// Each draw's numbers are laid out as Vulkan has them.
void CommandProcessor::draw_indirectly(const Packet& packet) {
  using namespace pm4::draw;
  const uint32_t kind = packet[kIndirect];
  const bool is_indexed = kind == kIndexed || kind == kCountedIndexed;
  const bool is_counted = kind == kCounted || kind == kCountedIndexed;
  if (!is_indexed && !is_counted) require_value(kind, kPlain, "the kind of indirect draw");
  const size_t rest = is_indexed ? 6 : 3;
  const uint32_t count =
      is_counted ? std::min(packet[2], gpu_.memory().read_word(packet.address(rest + 2)))
                 : packet[2];
  const uint64_t stride = packet[rest + (is_counted ? 4 : 2)];
  for (uint32_t n = 0; n < count; ++n) {
    const std::span<const uint32_t> numbers =
        gpu_.words(packet.address(rest) + n * stride, is_indexed ? 5 : 4);
    emu::raster::Geometry geometry{.first = numbers[2],
                                   .count = numbers[0],
                                   .first_instance = numbers.back(),
                                   .instances = numbers[1]};
    if (is_indexed) {
      geometry.vertex_offset = static_cast<int32_t>(numbers[3]);
      geometry.indices = indices_of(packet, 3);
    }
    context_.set_registers(regs::kVfdInstanceOffset, numbers.last(1));
    if (const uint32_t constant = packet[kParameterConstant]; constant != 0) {
      context_.set_constants(isa::Stage::kVertex, 4 * constant,
                             std::array{n, numbers[is_indexed ? 3 : 2], numbers.back(), 0U});
    }
    draw(packet, geometry);
  }
}

// The vertices that transform feedback wrote. A chip that flushes its offsets in bytes counts
// them in words here.
void CommandProcessor::draw_captured(const Packet& packet) {
  const isa::adreno::Registers& registers = context_.registers();
  const uint32_t end = gpu_.memory().read_word(packet.address(2));
  const uint64_t stride = uint64_t{packet[5]} * 4 / registers.map().feedback_unit;
  if (stride == 0) invalid("CP_DRAW_AUTO has a stride of zero");
  draw(packet, {.count = static_cast<uint32_t>((end - std::min(end, packet[4])) / stride),
                .first_instance = registers[regs::kVfdInstanceOffset],
                .instances = packet[1]});
}

void CommandProcessor::draw(const Packet& packet, emu::raster::Geometry geometry) {
  using isa::Stage;
  const isa::adreno::Registers& registers = context_.registers();
  geometry.topology = topology_of(packet);
  if (geometry.topology == emu::raster::Topology::kPatchList)
    geometry.patch_vertices = packet[pm4::draw::kTopology] - pm4::draw::kPatchesOfNone;
  emu::raster::Draw state = decode_draw(registers, gpu_.memory(), geometry);
  state.vertex = context_.launch(Stage::kVertex);
  for (const auto& [stage, field] : {std::pair{Stage::kControl, pm4::draw::kHasTessellation},
                                     {Stage::kEvaluation, pm4::draw::kHasTessellation},
                                     {Stage::kGeometry, pm4::draw::kHasGeometryShader}}) {
    if ((packet[field] != 0) != registers.is_enabled(stage))
      invalid("a draw and the registers disagree about its {} shader", isa::name(stage));
    if (packet[field] != 0) state.launch(stage) = context_.launch(stage, geometry.patch_vertices);
  }
  if (registers.is_enabled(Stage::kControl)) {
    state.tessellation.tessellator = tessellator_for(packet, registers);
    state.tessellation.levels = registers.address(registers.map().levels);
  }
  state.feedback = stream_out_.buffers();
  if (!state.rasterization.discard) state.fragment = context_.launch(Stage::kFragment);
  const emu::raster::DrawResult result = gpu_.draw(state);
  if (registers[regs::kCountsNoSamples] == 0) samples_passed_ += result.samples_passed;
  stream_out_.advance(state, result);
}

}  // namespace lockstep::harness::shim::adreno
