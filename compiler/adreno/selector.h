// Instruction selection for Adreno. The chip parks and wakes diverging lanes by itself, so every
// construct is plain, and no value in a shared register outlives its block.
//
// A value is computed where it stands even if its users go on to fold it in; what is then left
// unread is removed afterwards.
#pragma once

#include "compiler/adreno/constant_file.h"
#include "compiler/adreno/interface.h"
#include "compiler/adreno/preamble.h"
#include "compiler/adreno/target.h"
#include "compiler/common/queries.h"
#include "compiler/ir/image.h"
#include "compiler/mir/selector.h"

namespace lockstep::compiler::adreno {

// Shared by the body and the preamble.
struct SelectionContext {
  const StageContext& stage;
  const PreamblePlan& preamble;
  ConstantFile& constants;
  Program& program;
};

class Selector final : public mir::Selector {
 public:
  Selector(const ir::Shader& shader, mir::Program& program, Target& target,
           const SelectionContext& context);

  // In place of `run`.
  void run_preamble();

  Interface interface;

 private:
  using Operand = mir::Operand;
  using Value = ir::Value;

  // How an instruction reads a source, which decides its modifiers and immediates.
  enum class As : uint8_t { kFloat, kInteger };

  // selector.cpp
  void select(Value at) override;

  // select_control.cpp
  mir::ValueClass phi_class(Value phi) override { return class_of(phi); }
  Operand phi_operand(Value operand, mir::ValueClass /*type*/) override { return plain(operand); }
  bool is_masked(Value /*marker*/) override { return false; }
  void begin_if(const mir::Flow& flow) override;
  void begin_else(const mir::Flow& flow) override;
  void end_if(const mir::Flow& flow) override;
  void begin_loop(const mir::Flow& flow) override;
  void emit_break(const mir::Flow& flow) override;
  void end_loop(const mir::Flow& flow) override;
  void after_loop(const mir::Flow& flow) override;
  void branch_if(Value condition, bool wanted, bool divergent);
  // Negated if it holds the opposite.
  Operand predicate(Value condition);
  void open_scope();
  void close_scope();

  // select_operands.cpp
  mir::ValueClass class_of(Value value) const;
  // Whether `value` may be folded into its user as an `op`.
  bool is(Value value, ir::Op op) const;
  // A register, a constant or a word of the constant file, without modifiers.
  Operand plain(Value value);
  Operand source(Value whole, As as);
  Operand in_register(const Operand& operand);
  Operand reg(Value value) { return in_register(plain(value)); }
  Operand in_constant_file(const Operand& operand, As as);
  Operand as_immediate(const Operand& operand, As as);
  Operand collect(mir::Operands parts);
  void bind_results(Value at, const Operand& vector);
  unsigned used_results(Value at) const { return used_result_mask(shader, use_counts_, at); }
  mir::Instruction& emit(Opcode opcode, std::initializer_list<Operand> defs,
                         std::initializer_list<Operand> uses, const Fields& fields = {});
  Operand alu(Opcode opcode, mir::ValueClass type, Operand x, Operand y = {},
              const Fields& fields = {});
  Operand alu3(Opcode opcode, Operand x, Operand y, Operand z, const Fields& fields = {});
  Operand convert(Type to, Type from, const Operand& source,
                  chip::Round round = chip::Round::kTowardZero);

  // select_alu.cpp
  Operand select_alu(Value at);
  Operand select_float(Value at);
  Operand select_bits(Value at);
  Operand select_conversion(Value at);
  Operand compare(Value at, mir::ValueClass type);
  Operand add(Value at);
  bool folds(Value value, Opcode opcode) const;
  Operand fuse_bits(Value at);
  Operand multiply(const Operand& x, uint32_t x_bound, const Operand& y, uint32_t y_bound);
  Operand choose(Value at);
  Operand special_function(Opcode opcode, Operand x);
  bool saturates_itself(Value value) const;

  // select_memory.cpp
  struct Descriptor {
    uint8_t base = 0;
    bool nonuniform = false;
    Operand slot;
  };
  // A register or constant, plus what the instruction adds.
  struct Address {
    Operand base;
    int32_t offset = 0;
  };
  struct Array {
    Operand registers;    // None if it is in private memory.
    uint32_t offset = 0;  // There.
  };
  void place_arrays();
  Descriptor descriptor(Value value);
  Operand small_or_register(const Operand& operand);
  unsigned known_zeros(Value value, unsigned depth = 0) const;
  Operand shifted_down(Value value, unsigned shift);
  Address address(Value offset, unsigned shift, int32_t max_offset, int32_t more = 0);
  Operand address_register(const Operand& index);
  void access_buffer(Value at);
  void access_by_address(Value at);
  void access_array(Value at, const Operand& array);
  void select_atomic(Value at);
  Operand descriptor_atomic(ir::AtomicOp op, const Descriptor& resource, const Operand& where,
                            Value data, Value compared, Fields fields);
  Operand resource_size(const Descriptor& resource, unsigned dimensions);
  Operand stored_data(Value at);
  void select_barrier(Value at);

  // select_uniform.cpp
  void load_push(Value at);
  void load_uniform(Value at);
  void load_indexed_constants(Value at, uint32_t first, Value offset);
  void load_by_ldc(Value at, const Descriptor& buffer, unsigned wanted);
  Operand load_any_word(const Descriptor& buffer, const Operand& word);
  Operand load_uniform_words(const Descriptor& buffer, const Operand& vec4, unsigned first,
                             unsigned count);

  // select_image.cpp
  void select_image(Value at);
  void select_sample(Value at, const ir::ImageAccess& access);
  void select_storage_image(Value at, const ir::ImageAccess& access);
  void select_image_size(Value at, const ir::ImageAccess& access);
  Operand coordinates(ir::Op op, const ir::ImageAccess& access);
  Operand texture(Opcode opcode, const Descriptor& image, const Descriptor& sampler,
                  const Operand& first, const Operand& second, Fields fields);
  Operand query(Opcode opcode, const ir::ImageAccess& access, const Operand& source, unsigned mask);

  // select_inputs.cpp
  void begin_program() override;
  void find_inputs();
  void need(Port::Kind kind, unsigned index, unsigned component);
  bool has_input(Port::Kind kind) const;
  unsigned barycentric_port(Value at) const;
  void try_prefetch(Value at);
  Operand input(Port::Kind kind, unsigned index = 0, unsigned component = 0);
  Operand system_value(ir::System value);
  Operand parameter(uint32_t index);
  Operand interpolate(unsigned word, const Operand& barycentric);
  Operand flat(unsigned word);
  void select_input(Value at);
  bool is_given_varying(Value at) const;
  void read_varyings_before(Value at);

  // select_outputs.cpp
  void end_program() override;
  void store_output(Value at);
  void select_kill(Value at);

  // select_subgroup.cpp
  void select_subgroup(Value at);
  Operand from_shared(uint16_t macro, unsigned count, std::initializer_list<Operand> uses);
  Operand quad_swizzle(Value at);
  void select_derivative(Value at);
  Operand scan(Value at);

  // Something made on demand, for as long as the scope that made it is open.
  struct Memo {
    uint64_t key = 0;
    Operand operand;
  };
  struct OpenLoop {
    mir::BlockId preheader;
    std::vector<Memo> constants;
  };
  const Operand* recall(uint64_t key) const;
  Operand remember(uint64_t key, const Operand& operand);

  Target& target_;
  const SelectionContext& context_;
  const VaryingWords varyings_;
  const std::vector<uint32_t> use_counts_;
  std::vector<Value> saturated_;  // By value: the fsat that reads it, if one does.
  std::vector<Memo> memos_;
  std::vector<size_t> scopes_;  // The size of memos_ when each opened.
  std::vector<OpenLoop> loops_;
  bool in_preamble_ = false;

  std::vector<Array> arrays_;
  std::vector<std::array<Operand, 4>> input_parts_;   // By port.
  std::vector<std::array<Operand, 4>> output_parts_;  // By port.
  std::vector<Value> prefetched_;
  std::array<Operand, 3> workgroup_id_;  // In vector registers.
  Operand is_helper_;                    // Has a size once the shader is known to ask.
  Value first_kill_;                     // Or the outermost construct around it.
  uint32_t last_trap_ = 0;               // The last instruction that terminated lanes must miss.
};

}  // namespace lockstep::compiler::adreno
