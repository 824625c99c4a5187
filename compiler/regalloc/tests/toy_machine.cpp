#include "compiler/regalloc/tests/toy_machine.h"

#include "compiler/mir/selector.h"
#include "support/bits.h"

namespace lockstep::compiler::toy {
namespace {

using mir::Flow;
using mir::Instruction;
using mir::Layout;
using mir::Operand;
using mir::ValueClass;

constexpr uint32_t kFileBytes = 1024;
constexpr uint32_t kFixedRegister = 16;
constexpr unsigned kAllLanes = (1U << kLanes) - 1;
constexpr unsigned kMaxBlocksRun = 100000;
constexpr uint8_t kGarbage = 0xa5;

class Selector : public mir::Selector {
 public:
  Selector(const Source& source, mir::Program& program, const Target& target)
      : mir::Selector(source.shader, program, target), source_(source) {}

 private:
  void select(ir::Value at) override {
    const Recipe& recipe = source_.recipe(at);
    std::vector<Operand> uses;
    for (const ir::Value operand : shader.operands(at)) uses.push_back(bound(operand));
    std::vector<Operand> defs(shader[at].results);
    if (recipe.action == kCollect) {
      defs[0] = b.collect(recipe.type, uses);
    } else if (recipe.action == kSplit) {
      b.split(uses[0], recipe.type, defs);
    } else if (recipe.action == kPatch) {
      defs[0] = b.copy(recipe.type, uses[0]);
      const Operand start = defs[0].slice(0, std::min(recipe.type.align, recipe.type.bytes));
      b.emit(kPatch, {start.update()}, {uses[1]}).set_fields(shader[at].immediate);
    } else {
      for (Operand& def : defs) def = b.temp(recipe.type);
      Instruction& instruction = b.emit(recipe.action, defs, uses).set_fields(shader[at].immediate);
      constrain(instruction, recipe);
    }
    for (unsigned n = 0; n < defs.size(); ++n) bind(ir::result(at, n), defs[n]);
  }

  static void constrain(Instruction& instruction, const Recipe& recipe) {
    if (recipe.action == kZero) instruction.flags |= Instruction::kRemat;
    if (recipe.action == kOutput) instruction.writes = 1;
    if (recipe.constraint == Constraint::kNone) return;
    Operand& def = instruction.def();
    Operand& use = instruction.use(0);
    if (recipe.constraint == Constraint::kTied) def = def.tied(0);
    if (recipe.constraint == Constraint::kPreferTied) def = def.tied(0, Operand::kPreferTied);
    if (recipe.constraint == Constraint::kEarlyClobber) def = def.early_clobber();
    if (recipe.constraint == Constraint::kFixedUse) use = use.fixed(kFixedRegister);
    if (recipe.constraint == Constraint::kFixedDef) {
      def = def.fixed(def.file == kFlag ? 0 : kFixedRegister);
    }
  }

  void terminate(Opcode opcode, ir::Value condition = {}) {
    (condition ? b.emit(opcode, {}, {bound(condition)}) : b.emit(opcode, {}, {})).flags =
        Instruction::kTerminator;
  }

  ValueClass phi_class(ir::Value phi) override { return source_.recipe(phi).type; }
  Operand phi_operand(ir::Value operand, ValueClass) override { return bound(operand); }
  void end_program() override {}
  void begin_if(const Flow& flow) override {
    terminate(flow.masked ? kMaskedIf : kJumpIfClear, flow.condition);
  }
  void begin_else(const Flow& flow) override { terminate(flow.masked ? kMaskedElse : kJump); }
  void end_if(const Flow& flow) override {
    if (flow.masked) b.emit(kMaskedEndIf, {}, {}).flags = Instruction::kBarrier;
    if (flow.may_lose_lanes) terminate(kJumpIfIdle);
  }
  void begin_loop(const Flow& flow) override {
    if (flow.masked) b.emit(kMaskedLoop, {}, {}).flags = Instruction::kBarrier;
  }
  void emit_break(const Flow& flow) override {
    terminate(flow.masked ? kMaskedBreak : kJumpIfSet, flow.condition);
  }
  void end_loop(const Flow&) override { terminate(kJump); }
  void after_loop(const Flow& flow) override {
    if (flow.masked) b.emit(kMaskedEndLoop, {}, {}).flags = Instruction::kBarrier;
  }

  const Source& source_;
};

class Wave {
 public:
  Wave(const Source& source, const mir::Program& program, const Target& target)
      : source_(source), program_(program), target_(target) {
    for (mir::File file = 0; file < kFileCount; ++file) {
      for (Bytes& bytes : files_[file]) {
        bytes.resize(std::max(kFileBytes, program.usage[file]) * 2, kGarbage);
      }
    }
  }

  std::optional<Outputs> run() {
    uint32_t next = 0;
    for (unsigned count = 0; next < program_.blocks.size(); ++count) {
      if (count == kMaxBlocksRun) return std::nullopt;
      const mir::Block& block = program_.blocks[next++];
      for (const Instruction& instruction : block.instructions) {
        if (instruction.opcode < kMaskedIf) {
          operate(instruction);
        } else if (steer(instruction)) {
          next = block.target.index;
        }
      }
    }
    return outputs_;
  }

 private:
  struct Frame {
    unsigned resume = 0;  // The lanes that go on after the construct.
    unsigned waiting = 0;
    bool is_loop = false;
  };

  bool is_divided(const Operand& operand) const {
    return target_.files[operand.file].divided_by_lane;
  }
  uint8_t& raw(const Operand& operand, unsigned lane, unsigned byte) {
    return files_[operand.file][is_divided(operand) ? lane : 0][operand.reg + byte];
  }
  ValueClass class_of(const Operand& operand) const {
    ValueClass type = program_[operand.value()].type;
    type.bytes = operand.bytes;
    return type;
  }
  uint8_t& lane_byte(const Operand& operand, unsigned lane, unsigned byte) {
    const ValueClass type = class_of(operand);
    if (type.layout == Layout::kMask) return raw(operand, 0, lane);
    if (type.file != kWide || type.layout == Layout::kUniform) return raw(operand, lane, byte);
    const unsigned element = type.align / kLanes;
    return raw(operand, 0, (byte / element * kLanes + lane) * element + byte % element);
  }
  Bytes read(const Operand& operand, unsigned lane) {
    Bytes bytes(lane_bytes(class_of(operand)));
    for (unsigned n = 0; n < bytes.size(); ++n) bytes[n] = lane_byte(operand, lane, n);
    return bytes;
  }
  void write(const Operand& operand, unsigned lane, const Bytes& bytes) {
    for (unsigned n = 0; n < bytes.size(); ++n) lane_byte(operand, lane, n) = bytes[n];
  }

  void move(const Instruction& instruction) {
    const Operand& to = instruction.def();
    const Operand& from = instruction.use(0);
    for_each_bit(is_divided(to) ? active_ : 1, [&](unsigned lane) {
      for (unsigned byte = 0; byte < to.bytes; ++byte) {
        const uint8_t old = raw(to, lane, byte);
        raw(to, lane, byte) = raw(from, lane, byte);
        if (instruction.opcode == kSwap) raw(from, lane, byte) = old;
      }
    });
  }

  void operate(const Instruction& instruction) {
    if (instruction.opcode == kMove || instruction.opcode == kSwap) return move(instruction);
    const Operand def = instruction.def_count != 0 ? instruction.def() : Operand();
    const unsigned size = def.is_value() ? lane_bytes(class_of(def)) : 0;
    if (def.has(Operand::kEarlyClobber)) {
      for_each_bit(active_, [&](unsigned lane) { write(def, lane, Bytes(size, kGarbage)); });
    }
    std::array<Bytes, kLanes> results;
    for_each_bit(active_, [&](unsigned lane) {
      std::vector<Bytes> inputs;
      for (const Operand& use : instruction.uses()) inputs.push_back(read(use, lane));
      if (def.has(Operand::kTied)) inputs[0] = read(def, lane);
      if (instruction.opcode == kOutput) return add_output(outputs_[lane], inputs);
      results[lane] =
          instruction.opcode == kMerge
              ? inputs[0]
              : compute(source_.recipes[instruction.fields<uint64_t>()], size, lane, inputs);
    });
    if (!def.is_value()) return;
    // As on GCN, computing a mask clears the bits of the lanes that are not active.
    if (class_of(def).layout == Layout::kMask && instruction.opcode != kMerge) {
      for (unsigned lane = 0; lane < kLanes; ++lane) write(def, lane, {0});
    }
    for_each_bit(active_, [&](unsigned lane) { write(def, lane, results[lane]); });
  }

  unsigned lanes_where(const Instruction& instruction) {
    unsigned lanes = 0;
    for_each_bit(active_,
                 [&](unsigned lane) { lanes |= (read(instruction.use(0), lane)[0] & 1U) << lane; });
    return lanes;
  }

  // Returns whether to go to the block's target.
  bool steer(const Instruction& instruction) {
    const unsigned chosen = instruction.use_count != 0 ? lanes_where(instruction) : 0;
    switch (instruction.opcode) {
      case kMaskedIf:
        frames_.push_back({active_, active_ & ~chosen});
        active_ = chosen;
        return active_ == 0;
      case kMaskedElse: active_ = frames_.back().waiting; return active_ == 0;
      case kMaskedLoop: frames_.push_back({.resume = active_, .is_loop = true}); return false;
      case kMaskedBreak:
        for (auto frame = frames_.rbegin(); !frame->is_loop; ++frame) frame->resume &= ~chosen;
        active_ &= ~chosen;
        return active_ == 0;
      case kMaskedEndIf:
      case kMaskedEndLoop:
        active_ = frames_.back().resume;
        frames_.pop_back();
        return false;
      case kJumpIfIdle: return active_ == 0;
      case kJumpIfSet: return chosen != 0;
      case kJumpIfClear: return chosen == 0;
      default: return true;
    }
  }

  const Source& source_;
  const mir::Program& program_;
  const Target& target_;
  std::array<std::array<Bytes, kLanes>, kFileCount> files_;
  unsigned active_ = kAllLanes;
  std::vector<Frame> frames_;
  Outputs outputs_{};
};

}  // namespace

Target::Target(unsigned scale) {
  const auto registers = [&](std::string_view name, uint32_t budget, mir::File spills_to) {
    return mir::RegisterFile{.name = name,
                             .bytes = kFileBytes,
                             .budget = std::min(budget * scale, kFileBytes),
                             .ceiling = kFileBytes,
                             .max_move = 8,
                             .spills_to = spills_to};
  };
  files.resize(kFileCount);
  files[kFlag] = {.name = "flag", .bytes = 4, .budget = 4, .ceiling = 4, .spills_to = kScalar};
  files[kScalar] = registers("scalar", 64, kLaneSlots);
  files[kLaneSlots] = {
      .name = "lanes", .memory = true, .host = kVector, .bytes_per_host_word = 256};
  files[kVector] = registers("vector", 64, kScratch);
  files[kVector].unit = 2;
  files[kVector].divided_by_lane = true;
  files[kVector].rotation = 16;
  files[kVector].narrow_end = files[kVector].budget / 2 + kFixedRegister;
  files[kScratch] = {
      .name = "scratch", .unit = 2, .max_move = 16, .divided_by_lane = true, .memory = true};
  files[kWide] = registers("wide", 160, kWideScratch);
  files[kWide].spill_reserve = 16;
  files[kWideScratch] = {.name = "wide_scratch", .max_move = 16, .memory = true};
}

void Target::emit_move(mir::Builder& b, const Operand& to, const Operand& from) {
  b.emit(kMove, {to}, {from});
}

void Target::emit_swap(mir::Builder& b, const Operand& x, const Operand& y) {
  b.emit(kSwap, {x, y}, {y, x});
}

void Target::merge_lanes(mir::Builder& b, const Operand& to, const Operand& from) {
  b.emit(kMerge, {to}, {from});
}

bool Target::writes_only_active_lanes(const Instruction& instruction) const {
  return instruction.def().file == kWide;
}

mir::Timing Target::timing(const Instruction& instruction) const {
  return {1, static_cast<uint16_t>(1 + instruction.field_words[0] % 7)};
}

std::string Target::opcode_name(const Instruction& instruction) const {
  return "op" + std::to_string(instruction.opcode);
}

mir::Program select(const Source& source, const Target& target) {
  mir::Program program;
  Selector(source, program, target).run();
  return program;
}

std::optional<Outputs> execute(const Source& source, const mir::Program& program,
                               const Target& target) {
  return Wave(source, program, target).run();
}

}  // namespace lockstep::compiler::toy
