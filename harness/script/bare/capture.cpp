#include "harness/script/bare/capture.h"

#include <algorithm>
#include <cstring>

namespace lockstep::harness::script {
namespace {

using spv::BuiltIn;
using spv::Decoration;
using spv::Op;
using spv::StorageClass;
using Words = std::vector<uint32_t>;

constexpr size_t kHeaderWords = 5;
constexpr size_t kBoundWord = 3;

template <class... Operands>
void emit(Words& to, Op op, Operands... operands) {
  to.insert(to.end(),
            {uint32_t{sizeof...(operands) + 1} << spv::WordCountShift | static_cast<uint32_t>(op),
             static_cast<uint32_t>(operands)...});
}

Op op_of(std::span<const uint32_t> instruction) {
  return static_cast<Op>(instruction[0] & spv::OpCodeMask);
}

// All that comes before this is capabilities, entry points, modes and names.
bool follows_names(Op op) {
  return op == Op::OpModuleProcessed || (op >= Op::OpDecorate && op <= Op::OpGroupMemberDecorate) ||
         op == Op::OpDecorateId || op == Op::OpDecorateString || op == Op::OpMemberDecorateString ||
         (op >= Op::OpTypeVoid && op <= Op::OpTypeForwardPointer);
}

const char* name_of(BuiltIn built_in) {
  switch (built_in) {
    case BuiltIn::Position: return "gl_Position";
    case BuiltIn::PointSize: return "gl_PointSize";
    case BuiltIn::ClipDistance: return "gl_ClipDistance";
    case BuiltIn::CullDistance: return "gl_CullDistance";
    case BuiltIn::Layer: return "gl_Layer";
    default: return "gl_ViewportIndex";
  }
}

class Rewriter {
 public:
  Rewriter(const Words& words, Subject& vertex)
      : words_(words), vertex_(vertex), module_(vertex.module), bound_(words[kBoundWord]) {
    for (auto rest = std::span(words).subspan(kHeaderWords); !rest.empty();) {
      instructions_.push_back(rest.first(rest[0] >> spv::WordCountShift));
      rest = rest.subspan(instructions_.back().size());
    }
    for (const compiler::frontend::Varying& output : vertex.reflection.outputs)
      taken_.insert(output.location);
  }

  Words run(uint32_t attribute) {
    const uint32_t real = type(Op::OpTypeFloat, 32U);
    const uint32_t vector = type(Op::OpTypeVector, real, 4U);
    const uint32_t input =
        add_variable(vector, StorageClass::Input, Decoration::Location, attribute);
    const uint32_t place = bound_++;
    emit(epilogue_, Op::OpLoad, vector, place, input);
    // The position's w is also the point's size, which saves an instruction that nothing checks.
    const uint32_t one = bound_++;
    emit(epilogue_, Op::OpCompositeExtract, real, one, place, 3);
    replacements_ = {{BuiltIn::Position, {vector, place}}, {BuiltIn::PointSize, {real, one}}};

    for (const spirv::Variable& variable : module_.used_variables()) {
      if (variable.storage == StorageClass::Output) capture(variable);
    }
    for (const auto& [built_in, value] : replacements_) {
      emit(epilogue_, Op::OpStore,
           add_variable(value.type, StorageClass::Output, Decoration::BuiltIn,
                        static_cast<uint32_t>(built_in)),
           value.id);
    }
    return assemble();
  }

 private:
  struct Value {
    uint32_t type;
    uint32_t id;
  };

  // A scalar or vector type may be declared only once.
  template <class... Operands>
  uint32_t type(Op op, Operands... operands) {
    for (const auto instruction : instructions_) {
      if (op_of(instruction) == op &&
          std::ranges::equal(instruction.subspan(2), Words{operands...}))
        return instruction[1];
    }
    emit(globals_, op, bound_, operands...);
    return bound_++;
  }

  uint32_t pointer_type(uint32_t pointee, StorageClass storage) {
    emit(globals_, Op::OpTypePointer, bound_, storage, pointee);
    return bound_++;
  }

  uint32_t add_variable(uint32_t pointee, StorageClass storage, Decoration which, uint32_t value) {
    const uint32_t pointer = pointer_type(pointee, storage);
    emit(globals_, Op::OpVariable, pointer, bound_, storage);
    emit(decorations_, Op::OpDecorate, bound_, which, value);
    interface_.push_back(bound_);
    return bound_++;
  }

  void add_name(uint32_t id, std::string_view name) {
    const uint32_t length = name.size() / sizeof(uint32_t) + 1;
    names_.insert(names_.end(),
                  {(length + 2) << spv::WordCountShift | static_cast<uint32_t>(Op::OpName), id});
    names_.resize(names_.size() + length);
    std::memcpy(&names_[names_.size() - length], name.data(), name.size());
  }

  uint32_t take_locations(uint32_t count) {
    uint32_t first = 0;
    for (const uint32_t taken : taken_) {
      if (taken < first + count) first = taken + 1;
    }
    for (uint32_t i = 0; i < count; ++i) taken_.insert(first + i);
    return first;
  }

  void capture(const spirv::Variable& variable) {
    if (const auto built_in = module_.decoration(variable.id, Decoration::BuiltIn)) {
      capture(static_cast<BuiltIn>(*built_in), variable.id, variable.pointee,
              vertex_.demands.is_written(variable.id));
    }
    const Words& members = module_.type(variable.pointee).members;
    for (uint32_t i = 0; i < members.size(); ++i) {
      const auto built_in = module_.decoration(variable.pointee, Decoration::BuiltIn, i);
      const bool is_written =
          vertex_.demands.is_written(vertex_.demands.member_cell(variable.pointee, i));
      if (!built_in || (!is_written && !replacements_.contains(static_cast<BuiltIn>(*built_in))))
        continue;
      if (integer_ == 0) integer_ = type(Op::OpTypeInt, 32U, 1U);
      const uint32_t index = bound_++;
      emit(globals_, Op::OpConstant, integer_, index, i);
      const uint32_t pointer = pointer_type(members[i], StorageClass::Output);
      const uint32_t member = bound_++;
      emit(epilogue_, Op::OpAccessChain, pointer, member, variable.id, index);
      capture(static_cast<BuiltIn>(*built_in), member, members[i], is_written);
    }
  }

  void capture(BuiltIn built_in, uint32_t pointer, uint32_t pointee, bool is_written) {
    if (is_written) {
      const spirv::Type& whole = module_.type(pointee);
      const uint32_t copy = add_variable(pointee, StorageClass::Output, Decoration::Location,
                                         take_locations(whole.is_array() ? whole.count : 1));
      add_name(copy, name_of(built_in));
      emit(epilogue_, Op::OpCopyMemory, copy, pointer);
    }
    if (const auto replacement = replacements_.extract(built_in))
      return emit(epilogue_, Op::OpStore, pointer, replacement.mapped().id);
    emit(globals_, Op::OpConstantNull, pointee, bound_);
    emit(epilogue_, Op::OpStore, pointer, bound_++);
  }

  // The epilogue is a function, so that each return can call it.
  Words assemble() {
    const auto is_entry = [&](std::span<const uint32_t> in) {
      return op_of(in) == Op::OpFunction && in[2] == module_.entry_function();
    };
    const std::span<const uint32_t> entry = *std::ranges::find_if(instructions_, is_entry);
    const uint32_t nothing = entry[1];
    const uint32_t function = bound_++;
    Words out(words_.begin(), words_.begin() + kHeaderWords);
    const auto flush = [&](Words& words) {
      out.insert(out.end(), words.begin(), words.end());
      words.clear();
    };
    bool is_in_entry = false;
    for (const auto in : instructions_) {
      const Op op = op_of(in);
      if (follows_names(op)) flush(names_);
      if (follows_names(op) && op != Op::OpModuleProcessed) flush(decorations_);
      if (op == Op::OpFunction) flush(globals_);
      if (op == Op::OpFunction) is_in_entry = is_entry(in);
      if (op == Op::OpReturn && is_in_entry)
        emit(out, Op::OpFunctionCall, nothing, bound_++, function);
      out.insert(out.end(), in.begin(), in.end());
      if (op != Op::OpEntryPoint || in[2] != module_.entry_function()) continue;
      out[out.size() - in.size()] += interface_.size() << spv::WordCountShift;
      out.insert(out.end(), interface_.begin(), interface_.end());
    }
    emit(out, Op::OpFunction, nothing, function, 0, entry[4]);
    emit(out, Op::OpLabel, bound_++);
    flush(epilogue_);
    emit(out, Op::OpReturn);
    emit(out, Op::OpFunctionEnd);
    out[kBoundWord] = bound_;
    return out;
  }

  const Words& words_;
  Subject& vertex_;
  const spirv::Module& module_;
  std::vector<std::span<const uint32_t>> instructions_;
  uint32_t bound_;
  uint32_t integer_ = 0;
  std::set<uint32_t> taken_;               // Locations of outputs.
  std::map<BuiltIn, Value> replacements_;  // Not yet stored.
  Words interface_;
  Words names_;
  Words decorations_;
  Words globals_;
  Words epilogue_;
};

}  // namespace

Words capture_built_ins(const Words& words, Subject& vertex, uint32_t attribute) {
  return Rewriter(words, vertex).run(attribute);
}

}  // namespace lockstep::harness::script
