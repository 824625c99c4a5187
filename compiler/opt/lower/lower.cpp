#include <algorithm>

#include "compiler/opt/cost.h"
#include "compiler/opt/lower/expander.h"
#include "compiler/opt/lower/lower_subgroup.h"
#include "compiler/opt/passes.h"
#include "compiler/opt/rewriter.h"
#include "support/bits.h"
#include "support/error.h"

namespace lockstep::compiler::opt {
namespace {

using namespace ir;

// Vulkan's standard sample locations in sixteenths of a pixel, a hex digit each, sample 0 lowest.
// By the logarithm of the sample count; then x and y.
constexpr uint32_t kSampleLocations[4][2] = {
    {0x8, 0x8}, {0x4c, 0x4c}, {0xa2e6, 0xea62}, {0xfb135d79, 0x1f7d39b5}};

class Lowering : public Rewriter {
 public:
  Lowering(Shader& shader, const Capabilities& capabilities, const PipelineState& state)
      : Rewriter(shader), target_(capabilities), state_(state), expander_(b, capabilities) {}

 private:
  void visit(Value at, Values operands) override {
    const Instruction& instruction = old[at];
    const Op op = instruction.op;
    if (has(op, kArithmetic)) return replace(at, expander_.emit(op, instruction.bits, operands));
    if (is_load(op)) return lower_load(at, operands);
    if (is_store(op)) return lower_store(at, operands);
    if (info(op).immediate == ImmediateKind::kMemory && instruction.bits == 64 &&
        !target_.has_int64_atomics) {
      unsupported("64-bit atomics");
    }
    if (op == Op::kSystem) return replace(at, system(instruction.as<System>()).value);
    if (op == Op::kBarycentricAtSample) {
      const Real x = sample_position(term(operands[0]), 0) - 0.5;
      return at_offset(at, x, sample_position(term(operands[0]), 1) - 0.5);
    }
    if (op == Op::kBarycentricAtOffset) return at_offset(at, term(operands[0]), term(operands[1]));
    if (has(op, kCrossLane | kQuad) && op != Op::kBallot) {
      return replace(at, lower_subgroup(expander_, instruction, operands));
    }
    copy(at, operands);
  }

  Term term(Value value) { return {&expander_, value}; }
  Int number(uint32_t value) { return term(b.u32(value)); }

  // How many components one access takes.
  unsigned max_components(Op op, unsigned bits) const {
    if (bits < 32) return 1;
    const bool uniform = op == Op::kLoadPush || op == Op::kLoadUniform;
    const unsigned bytes = target_.max_bytes(op, false);
    return (uniform ? std::min(bytes, target_.max_uniform_bytes) : bytes) / 4;
  }

  // Starts `operands_` with the address of the part of an access that lies `bytes` further on.
  Memory address_part(const Instruction& access, Values operands, unsigned bytes) {
    operands_.assign(operands.begin(), operands.begin() + address_operands(access.op));
    Memory memory = access.as<Memory>();
    if (bytes == 0) return memory;
    operands_.back() = (Int(term(operands_.back())) + bytes).value;
    memory.alignment = std::min<unsigned>(memory.alignment, bytes & -bytes);
    return memory;
  }

  void lower_load(Value at, Values operands) {
    const Instruction& load = old[at];
    const unsigned bits = std::min<unsigned>(load.bits, 32);
    const unsigned total = load.results * load.bits / bits;
    const unsigned step = max_components(load.op, bits);
    words_.clear();
    for (unsigned first = 0; first < total; first += step) {
      const unsigned count = std::min(step, total - first);
      const Memory memory = address_part(load, operands, first * bits / 8);
      const Value part = b.emit(load.op, bits, operands_, to_immediate(memory), count);
      for (unsigned n = 0; n < count; ++n) words_.push_back(result(part, n));
    }
    for (unsigned n = 0; n < load.results; ++n) {
      replace(result(at, n),
              load.bits == 64 ? b.alu(Op::kPack, words_[2 * n], words_[2 * n + 1]) : words_[n]);
    }
  }

  void lower_store(Value at, Values operands) {
    const Instruction& store = old[at];
    words_.clear();
    for (const Value data : operands.subspan(address_operands(store.op))) {
      words_.push_back(b.bits(data) == 64 ? b.convert(Op::kTrunc, 32, data) : data);
      if (b.bits(data) == 64) words_.push_back(b.alu(Op::kHigh, data));
    }
    const unsigned bits = b.bits(words_[0]);
    const size_t step = max_components(store.op, bits);
    for (size_t first = 0; first < words_.size(); first += step) {
      const Memory memory = address_part(store, operands, first * bits / 8);
      for (size_t n = first; n < std::min(first + step, words_.size()); ++n) {
        operands_.push_back(words_[n]);
      }
      b.emit(store.op, 0, operands_, to_immediate(memory));
    }
  }

  Int system(System value) {
    const ShaderInfo& info = old.info;
    switch (value) {
      case System::kLocalIdX:
      case System::kLocalIdY:
      case System::kLocalIdZ:
        return local_id(static_cast<unsigned>(value) - static_cast<unsigned>(System::kLocalIdX));
      case System::kLocalIndex: {
        if (!target_.has_local_id) break;
        const Int z = local_id(2);
        const Int row = multiply_add(z, info.workgroup_size[1], local_id(1));
        return multiply_add(row, info.workgroup_size[0], local_id(0));
      }
      case System::kSubgroupSize:
        if (target_.subgroup_size == 0) break;
        return number(target_.subgroup_size);
      case System::kSubgroupCount:
        return in_subgroups(system(System::kSubgroupSize) + (info.invocations() - 1));
      case System::kSubgroupId:
        if (info.invocations() <= target_.subgroup_size) return number(0);
        if (target_.has_subgroup_id) break;
        return term(b.emit(Op::kReadFirst, 32, {in_subgroups(system(System::kLocalIndex)).value}));
      case System::kViewIndex:
        if (state_.multiview) break;
        return number(0);
      case System::kSampleId:
        if (state_.samples > 1) break;
        return number(0);
      case System::kSamplePositionX:
      case System::kSamplePositionY:
        return sample_position(system(System::kSampleId), value == System::kSamplePositionY);
      default: break;
    }
    return term(b.system(value));
  }

  Int multiply_add(Int small, uint32_t factor, Int addend) const {
    if (std::has_single_bit(factor)) return (small << std::countr_zero(factor)) + addend;
    return small.with(target_.has_umul24 ? Op::kUMul24 : Op::kIMul, factor) + addend;
  }

  Int in_subgroups(Int lanes) { return lanes >> system(System::kSubgroupSize).apply(Op::kFindMsb); }

  Int local_id(unsigned axis) {
    const std::array<uint32_t, 3>& size = old.info.workgroup_size;
    if (size[axis] == 1) return number(0);
    if (target_.has_local_id) {
      return term(b.system(static_cast<System>(static_cast<unsigned>(System::kLocalIdX) + axis)));
    }
    const uint32_t stride = axis == 0 ? 1 : axis == 1 ? size[0] : size[0] * size[1];
    const Int id = system(System::kLocalIndex).with(Op::kUDiv, stride);
    return stride * size[axis] == old.info.invocations() ? id : id.with(Op::kURem, size[axis]);
  }

  Real sample_position(Int sample, unsigned axis) {
    const unsigned row = std::min(std::countr_zero<unsigned>(state_.samples), 3);
    if (row == 0) return term(b.real(32, 0.5));
    const Int shift = sample << 2;
    const Int sixteenths = (number(kSampleLocations[row][axis]) >> shift) & 15;
    return Real(sixteenths.convert(Op::kU2F, 32)) * (1.0 / 16);
  }

  void at_offset(Value at, Real x, Real y) {
    const Barycentric center{.perspective = old[at].as<Barycentric>().perspective};
    if (!target_.lacks.contains(Op::kBarycentricAtOffset)) {
      return replace_results(
          at, b.emit(Op::kBarycentricAtOffset, 32, {x.value, y.value}, to_immediate(center), 2));
    }
    const Value weights = b.emit(Op::kBarycentric, 32, {}, to_immediate(center), 2);
    for (unsigned n = 0; n < 2; ++n) {
      const Value weight = result(weights, n);
      const auto slope = [&](Op op) { return term(lower_subgroup(expander_, {op}, {&weight, 1})); };
      const Real moved = fma(slope(Op::kDdxFine), x, term(weight));
      replace(result(at, n), fma(slope(Op::kDdyFine), y, moved).value);
    }
  }

  const Capabilities& target_;
  const PipelineState& state_;
  Expander expander_;
  std::vector<Value> operands_;
  std::vector<Value> words_;
};

}  // namespace

void lower(Shader& shader, const Capabilities& capabilities, const PipelineState& state) {
  Lowering(shader, capabilities, state).run();
}

void validate_lowered(const Shader& shader, const Capabilities& capabilities) {
  for (const Instruction& instruction : shader.instructions) {
    const Op op = instruction.op;
    const Values operands = shader.operands(instruction);
    bool is_lowered = op != Op::kBarycentricAtSample;
    if (has(op, kArithmetic)) {
      is_lowered = capabilities.is_native(op, instruction.bits, shader.bits(operands[0]));
    } else if (is_load(op) || is_store(op)) {
      is_lowered = (is_load(op) ? instruction.bits : shader.bits(operands.back())) <= 32;
    }
    if (is_lowered) continue;
    internal_error("invalid IR: {}.{} (source line {}) remains, though the target lacks it",
                   info(op).name, instruction.bits, instruction.line);
  }
}

}  // namespace lockstep::compiler::opt
