// Each function gets new first blocks, which fill its variables. An entry point's also fill the
// module's.
#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "harness/runner/trials/editor.h"
#include "harness/runner/trials/rewrites.h"

namespace lockstep::harness::runner {
namespace {

// Integers are small, since shaders loop and index by them.
constexpr double kFloats[kUndefinedChoices] = {0.75, -3, INFINITY};
constexpr double kIntegers[kUndefinedChoices] = {0, 1, 5};

bool is_float_arithmetic(spv::Op op) {
  return (op >= spv::OpFAdd && op <= spv::OpDot) || op == spv::OpExtInst;
}

class Filler {
 public:
  Filler(const Words& module, uint32_t choice) : editor_(module), choice_(choice) {}

  Words run() {
    return editor_.rewrite([&](SpirvInstruction in) { visit(in); });
  }

 private:
  void visit(SpirvInstruction in) {
    switch (in.op()) {
      case spv::OpEntryPoint: entry_points_.push_back(in); break;
      case spv::OpExecutionMode:
        keeps_nans_ |= in[2] == spv::ExecutionModeSignedZeroInfNanPreserve;
        break;
      case spv::OpFunction: function_ = in; break;
      case spv::OpVariable:
        if (in[3] == spv::StorageClassFunction) return;  // It has moved to the new first block.
        globals_.push_back(in);
        break;
      case spv::OpLabel:
        if (!function_.empty()) open_function(in[1]);
        break;
      case spv::OpUndef:
        if (editor_.numbers_of(in[1]).kind == spv::OpNop) break;
        junk(in[1], in[2]);
        return;
      default:
        if (!replace_undefined_result(in)) break;
        return;
    }
    editor_.keep(in);
  }

  uint32_t junk(uint32_t type, uint32_t id = 0) {
    const bool is_float = editor_.numbers_of(type).is_float();
    return editor_.constant(type, (is_float ? kFloats : kIntegers)[choice_], id);
  }

  // A comparison of an operand with a constant, under which the result is undefined.
  struct Condition {
    uint32_t operand;
    spv::Op relation;
    double limit;
  };

  std::vector<Condition> undefined_when(SpirvInstruction in) const {
    const auto bits = [&] { return static_cast<int>(editor_.numbers_of(in[1]).bits); };
    if (editor_.glsl_function(in) == GLSLstd450Pow) return {{in[5], spv::OpFOrdLessThan, 0}};
    switch (in.op()) {
      case spv::OpConvertFToU:
        return {{in[3], spv::OpFOrdLessThanEqual, -1},
                {in[3], spv::OpFOrdGreaterThanEqual, std::ldexp(1, bits())}};
      case spv::OpConvertFToS:
        return {{in[3], spv::OpFOrdLessThan, -std::ldexp(1, bits() - 1)},
                {in[3], spv::OpFOrdGreaterThanEqual, std::ldexp(1, bits() - 1)}};
      case spv::OpUDiv:
      case spv::OpSDiv:
      case spv::OpUMod:
      case spv::OpSRem:
      case spv::OpSMod: return {{in[4], spv::OpIEqual, 0}};
      case spv::OpShiftRightLogical:
      case spv::OpShiftRightArithmetic:
      case spv::OpShiftLeftLogical:
        return {{in[4], spv::OpUGreaterThanEqual, static_cast<double>(bits())}};
      default: return {};
    }
  }

  bool replace_undefined_result(SpirvInstruction in) {
    const std::vector<Condition> conditions = undefined_when(in);
    const bool may_be_nan =
        !keeps_nans_ && is_float_arithmetic(in.op()) && editor_.numbers_of(in[1]).is_float();
    if (conditions.empty() && !may_be_nan) return false;
    const uint32_t booleans = editor_.type({spv::OpTypeBool, 1, editor_.numbers_of(in[1]).count});
    uint32_t value = editor_.keep_renamed({in.begin(), in.end()});
    const auto replace_if = [&](spv::Op test, const Words& operands) {
      value = editor_.compute(spv::OpSelect, in[1],
                              {editor_.compute(test, booleans, operands), junk(in[1]), value});
    };
    if (may_be_nan) replace_if(spv::OpIsNan, {value});
    for (const auto& [operand, relation, limit] : conditions)
      replace_if(relation, {operand, editor_.constant(editor_.type_of(operand), limit)});
    editor_.redefine(in, value);
    return true;
  }

  std::vector<SpirvInstruction> local_variables() const {
    const auto& all = editor_.instructions();
    std::vector<SpirvInstruction> variables;
    for (auto in = std::ranges::lower_bound(all, function_.data(), {}, &SpirvInstruction::data);
         in->op() != spv::OpFunctionEnd; ++in) {
      if (in->op() == spv::OpVariable) variables.push_back(*in);
    }
    return variables;
  }

  bool starts_undefined(SpirvInstruction variable, SpirvInstruction entry_point) const {
    const size_t name_words =
        std::strlen(reinterpret_cast<const char*>(&entry_point[3])) / sizeof(uint32_t) + 1;
    const bool is_listed =
        std::ranges::count(entry_point.subspan(3 + name_words), variable[2]) != 0;
    switch (variable[3]) {
      case spv::StorageClassOutput:
        return is_listed && editor_.decoration(variable[2], spv::DecorationLocation);
      case spv::StorageClassPrivate: return is_listed || !editor_.lists_globals();
      case spv::StorageClassWorkgroup:
        return entry_point[1] == spv::ExecutionModelGLCompute &&
               (is_listed || !editor_.lists_globals());
      default: return false;
    }
  }

  void open_function(uint32_t old_first_block) {
    start_block(editor_.new_id());
    std::vector<SpirvInstruction> variables = local_variables();
    for (const SpirvInstruction variable : variables) editor_.keep(variable);
    for (const SpirvInstruction entry_point : entry_points_) {
      if (entry_point[2] != function_[2]) continue;
      std::ranges::copy_if(globals_, std::back_inserter(variables), [&](SpirvInstruction global) {
        return starts_undefined(global, entry_point);
      });
    }
    constexpr size_t kWordsWithInitializer = 5;
    bool has_shared = false;
    for (const SpirvInstruction variable : variables) {
      if (variable.size() == kWordsWithInitializer) continue;
      fill(variable[2], variable[3], editor_.definition(variable[1])[3]);
      has_shared |= variable[3] == spv::StorageClassWorkgroup;
    }
    if (has_shared) {
      editor_.emit(spv::OpControlBarrier,
                   {editor_.word(spv::ScopeWorkgroup), editor_.word(spv::ScopeWorkgroup),
                    editor_.word(spv::MemorySemanticsAcquireReleaseMask |
                                 spv::MemorySemanticsWorkgroupMemoryMask)});
    }
    editor_.emit(spv::OpBranch, {old_first_block});
    function_ = {};
  }

  void fill(uint32_t pointer, uint32_t storage, uint32_t type) {
    const auto fill_part = [&](uint32_t index, uint32_t part) {
      fill(editor_.compute(spv::OpAccessChain, editor_.pointer_type(storage, part),
                           {pointer, index}),
           storage, part);
    };
    const SpirvInstruction definition = editor_.definition(type);
    if (definition.op() == spv::OpTypeStruct) {
      for (uint32_t i = 2; i < definition.size(); ++i)
        fill_part(editor_.word(i - 2), definition[i]);
    } else if (definition.op() == spv::OpTypeMatrix) {
      for (uint32_t i = 0; i < definition[3]; ++i) fill_part(editor_.word(i), definition[2]);
    } else if (definition.op() == spv::OpTypeArray) {
      count_up_to(definition[3], [&](uint32_t index) { fill_part(index, definition[2]); });
    } else if (editor_.numbers_of(type).kind != spv::OpNop) {
      editor_.emit(spv::OpStore, {pointer, junk(type)});
    }
  }

  // A loop, whose `length` may be a specialization constant.
  void count_up_to(uint32_t length, const std::function<void(uint32_t index)>& body) {
    const uint32_t type = editor_.type_of(length);
    const uint32_t before = block_;
    const uint32_t header = editor_.new_id();
    const uint32_t inside = editor_.new_id();
    const uint32_t latch = editor_.new_id();
    const uint32_t after = editor_.new_id();
    const uint32_t next = editor_.new_id();
    editor_.emit(spv::OpBranch, {header});
    start_block(header);
    const uint32_t index =
        editor_.compute(spv::OpPhi, type, {editor_.constant(type, 0), before, next, latch});
    const uint32_t goes_on =
        editor_.compute(spv::OpULessThan, editor_.type({spv::OpTypeBool}), {index, length});
    editor_.emit(spv::OpLoopMerge, {after, latch, spv::LoopControlMaskNone});
    editor_.emit(spv::OpBranchConditional, {goes_on, inside, after});
    start_block(inside);
    body(index);
    editor_.emit(spv::OpBranch, {latch});
    start_block(latch);
    editor_.emit(spv::OpIAdd, {type, next, index, editor_.constant(type, 1)});
    editor_.emit(spv::OpBranch, {header});
    start_block(after);
  }

  void start_block(uint32_t label) {
    editor_.emit(spv::OpLabel, {label});
    block_ = label;
  }

  Editor editor_;
  uint32_t choice_;
  bool keeps_nans_ = false;
  std::vector<SpirvInstruction> entry_points_;
  std::vector<SpirvInstruction> globals_;
  SpirvInstruction function_;  // Until its first block has begun.
  uint32_t block_ = 0;
};

}  // namespace

Words with_undefined_values(const Words& module, uint32_t choice) {
  return Filler(module, choice).run();
}

}  // namespace lockstep::harness::runner
