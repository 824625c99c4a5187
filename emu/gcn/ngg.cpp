#include "emu/gcn/ngg.h"

#include "isa/gcn/descriptors.h"
#include "support/error.h"

namespace lockstep::emu::gcn {
namespace {

// The real value moves round the ring. This one shows whether the shader uses it.
constexpr uint32_t kRingOffset = 0x2a;
constexpr unsigned kGroupVerticesShift = 12, kGroupPrimitivesShift = 22, kGroupWavesShift = 28;

}  // namespace

NggWave::NggWave(Wave& w, const VertexState& state)
    : w(w),
      b(w.b),
      state_(state),
      has_primitive_(b.mask_register()),
      has_position_(b.mask_register()) {}

// Three indices of ten bits each, all the lane's own.
Value NggWave::primitive() {
  return b.lane_constant([](unsigned lane) { return lane | lane << 10 | lane << 20; });
}

void NggWave::load_inputs() {
  const Value count = w.count_lanes(b.active());
  for (unsigned n = 0; n < MergedState::kSystemSgprs; ++n) w.write(sgpr(n), w.constant(0));
  w.write(sgpr(ngg::kWaveInfoSgpr - 1),
          w.op(Op::kMul, count, 1 << kGroupVerticesShift | 1 << kGroupPrimitivesShift));
  w.write(sgpr(ngg::kWaveInfoSgpr),
          w.op(Op::kOr, w.op(Op::kMul, count, 0x101), 1 << kGroupWavesShift));
  w.write(sgpr(ngg::kRingOffsetSgpr), w.constant(kRingOffset));
  // Drivers keep the address of their rings in USER_DATA_ADDR.
  for (unsigned n = 0; n < 2; ++n)
    w.write(sgpr(n), b.uniform(kUserDataUniform + state_.program.user_sgprs + n));
  w.write(vgpr(ngg::kPrimitiveVgpr), primitive(), b.all());
  w.write(vgpr(ngg::kVertexVgpr), b.input(lanes::Input::kVertexIndex), b.all());
  if (ngg::kVertexVgpr + state_.vgpr_comp_cnt >= ngg::kInstanceVgpr)
    w.write(vgpr(ngg::kInstanceVgpr), b.input(lanes::Input::kInstance), b.all());
  w.write_mask(Operand::kExec, b.none());
}

void NggWave::require(Mask holds, const char* message) {
  b.fault("gcn.ngg", message, b.without(b.both(w.exec(), b.active()), holds));
}

bool NggWave::store_attributes(const Instruction& in) {
  if (!may_store_attributes(in)) return false;
  const unsigned count = src_dwords(in, kData);
  const unsigned stride = state_.export_count * ngg::kParameterBytes;
  if (in.has(kOffen) || in.imm % 4 != 0 ||
      in.imm % ngg::kParameterBytes + 4 * count > ngg::kParameterBytes)
    unsupported("a store to the attribute ring that is not to one known parameter");
  if (in.imm >= static_cast<int32_t>(stride))
    invalid("VS_EXPORT_COUNT allows {} parameters", state_.export_count);

  const BufferDescriptor ring = encode_attribute_ring(state_.attribute_ring, stride);
  const auto equals = [&](Value value, uint32_t bits) {
    return b.compare(Compare::kEq, value, w.constant(bits));
  };
  const std::vector<Value> words = w.read(in.src[kBase], ring.size());
  require(b.both(b.both(equals(words[0], ring[0]), equals(words[1], ring[1])),
                 equals(w.field(words[kIndexStride.word], kIndexStride.first, kIndexStride.count),
                        kIndexStride.get(ring))),
          "the descriptor is not that of the attribute ring, with this shader's stride");
  require(b.both(equals(w.source(in, kExtra), kRingOffset << ngg::kRingOffsetShift),
                 b.compare(Compare::kEq, w.source(in, kAddress), b.lane_index())),
          "a parameter is stored to another place in the attribute ring than its vertex's");
  for (unsigned n = 0; n < count; ++n)
    b.write(b.output(lanes::output::varying(in.imm / 4 + n)), w.read(in.src[kData] + n), w.exec());
  return true;
}

bool NggWave::take_export(const Instruction& in) {
  if (in.opcode != Opcode::exp) return false;
  const bool is_primitive = in.imm == kExportPrimitive;
  const Mask done = is_primitive ? has_primitive_ : has_position_;
  if (in.has(kDone)) b.write(done, b.either(done, w.exec()), b.all());
  if (!is_primitive) return false;
  require((in.select & 1) != 0 ? b.compare(Compare::kEq, w.read(in.src[0]), primitive()) : b.none(),
          "a lane exports another primitive than it was given");
  return true;
}

void NggWave::check_end() {
  b.fault(
      "gcn.ngg",
      "a lane ends without its primitive and its position exported as done, which hangs the chip",
      b.without(b.active(), b.both(has_primitive_, has_position_)));
}

}  // namespace lockstep::emu::gcn
