// Instruction selection. One object selects one shader at one width; its methods are spread over
// the select_*.cpp files, by the headings below.
#pragma once

#include "compiler/common/queries.h"
#include "compiler/gen/lower.h"
#include "compiler/gen/payload.h"
#include "compiler/gen/target.h"
#include "compiler/ir/image.h"
#include "compiler/mir/selector.h"
#include "isa/gen/message.h"

namespace lockstep::compiler::gen {

using ir::Op;
using ir::Value;

// The URB slot of a varying's location, which both stages work out alike.
unsigned urb_slot(unsigned location, const StageContext& context);

isa::gen::AtomicOp atomic_operation(ir::AtomicOp op);

// Of a sampler message, with gradients.
inline constexpr unsigned kMaxParameters = 12;

class Selector final : public mir::Selector {
 public:
  Selector(const ir::Shader& shader, const StageContext& context, const Target& target,
           unsigned simd, unsigned constant_registers, mir::Program& code, Program& result);

  // Private arrays lie after the spills, so these wait for allocation. Returns the bytes in use.
  uint32_t place_private_arrays(uint32_t spill_bytes);

 private:
  // How a message names its surface.
  struct SurfaceRef {
    uint8_t index = 0;
    Operand bindless_handle;
  };

  // A message that takes and gives dwords for each channel, in as many sends as its width needs.
  struct Message {
    Fields channels;
    unsigned max_channels = 16;
    SurfaceRef surface;
    Operand header;
    std::span<const Operand> header_words;  // See emit_send.
    std::span<const Operand> address;       // Absent parameters are undefined.
    std::span<const Operand> data;
    unsigned results = 0;
    uint8_t reads = 0;
    uint8_t writes = 0;
    std::variant<isa::gen::DataMessage, isa::gen::SamplerMessage> function;
  };
  using Results = std::array<Operand, 4>;

  struct KnownFlag {
    Value condition;
    bool scalar = false;
    bool inverted = false;
  };

  // selector.cpp: values.
  void select(Value at) override;
  bool is_uniform(Value value) const { return !shader[value].divergent(); }
  Fields all_channels() const { return Fields::masked(simd_); }
  Fields channels_of(Value value) const { return is_uniform(value) ? kOneChannel : all_channels(); }
  Operand temp(unsigned bits, const Fields& channels) {
    return b.temp(value_class(bits, channels.exec_size));
  }
  Operand compute(Opcode opcode, const Fields& fields, Type type,
                  std::initializer_list<Operand> sources);
  Operand held(Value value);
  void bind_in_scope(Value value, const Operand& operand);
  Operand literal(uint64_t bits, unsigned bytes);
  Operand source(Value whole, Type type);
  Operand source_or_immediate(Value value, Type type);
  Operand spread(const Operand& operand, unsigned bits, const Fields& channels);
  Operand lanes(Value value, const Fields& channels);
  void bind_results(Value at, const Results& results, const Fields& channels);

  // select_control.cpp: conditions and control flow.
  uint8_t take_flag();
  Flag flag_of(Value condition, const Fields& channels);
  bool test(Value condition, bool wanted, const Fields& fields, uint8_t flag);
  void compare(Value at, bool inverted, const Fields& fields, uint8_t flag, const Operand& dst);
  Operand materialize_comparison(Value at);
  void branch(Opcode opcode, const Fields& fields);
  void open_scope();
  void close_scope();
  void find_masked_constructs();
  mir::ValueClass phi_class(Value phi) override;
  Operand phi_operand(Value operand, mir::ValueClass type) override;
  bool is_masked(Value marker) override { return masked_[marker.index]; }
  void begin_if(const mir::Flow& flow) override;
  void begin_else(const mir::Flow& flow) override;
  void end_if(const mir::Flow& flow) override;
  void begin_loop(const mir::Flow& flow) override;
  void emit_break(const mir::Flow& flow) override;
  void end_loop(const mir::Flow& flow) override;
  void after_loop(const mir::Flow& flow) override;

  // select_alu.cpp
  bool is_deferred(Value at);
  Operand arithmetic(Value at);
  Operand binary(Value at, Opcode opcode, Type type, Fields fields);
  Operand logic(Value at, Opcode opcode);
  Operand multiply_high(Value at, Type type);
  Operand three_source(Value at);
  Operand math(Value at, MathFunction function, Type type);
  Operand choose(Value at);
  void note_producer(Value at);
  Operand saturate(Value at);
  Operand convert(Value at, Type to, Type from);
  Operand narrow(Value at, unsigned byte);
  Operand pack(Value at);
  void set_float_controls();

  // select_fused.cpp
  std::optional<std::array<Operand, 3>> ready_sources(Value at);
  bool select_vector(Value at);
  bool select_blend(Value at);

  // select_message.cpp
  Resource resource_of(Value descriptor) const;
  Operand descriptor_offset(Value descriptor, uint32_t within = 0);
  SurfaceRef surface_of(Value descriptor);
  Operand gather_payload(std::span<const Operand> parts, const Fields& group, unsigned channels);
  Results send(const Message& message);
  static void describe(const Message& message, unsigned simd, Fields& fields);
  Operand header_from(const Operand& contents);
  void set_header_word(const Operand& header, unsigned word, const Operand& value);
  Operand message_data(Value value, const Fields& channels, std::span<const Operand> address);
  size_t best_split(std::span<const Value> values, std::span<const Operand> operands);
  unsigned likely_copies(std::span<const Value> values);

  // select_memory.cpp
  SurfaceRef surface_of_access(Value at);
  void begin_private_memory();
  bool push_load(Value at, uint32_t offset);
  void load_constants(Value at);
  void load_blocks(Value at, const SurfaceRef& surface, const Operand& offset);
  void access_memory(Value at);
  Operand private_address(Value at, const isa::gen::DataMessage& function);
  std::optional<Flag> live_pixels() const;
  std::optional<Flag> running_pixels() const;
  Operand buffer_address(Value at);
  void barrier(Value at);

  // select_image.cpp
  Operand parameter(Value value, const Fields& channels);
  Results call_sampler(Value image, Value sampler, isa::gen::SamplerOp op,
                       std::span<const Value> parameters, const Fields& channels, unsigned results,
                       uint32_t control = 0);
  Fields image_channels(Value at) const;
  // Up to the last one that is read.
  unsigned used_results(Value at) const {
    return std::bit_width(used_result_mask(shader, uses_, at));
  }
  void sample(Value at);
  void fetch(Value at);
  void query(Value at);
  Operand buffer_size(Value at);
  void access_image(Value at);

  // select_subgroup.cpp
  Operand lane_index();
  Operand ballot(std::optional<Value> condition);
  Operand first_lane();
  Operand read_lane(const Operand& data, const Operand& lane);
  Operand shuffle(Value at);
  Operand quad_swizzle(Value at);
  Operand derivative(Value at);
  void scan_in_place(const Operand& values, Op op, unsigned cluster);
  Operand scan(Value at);
  void select_cross_lane(Value at);

  // select_inputs.cpp
  void begin_program() override;
  void begin_fragment();
  Operand quads();
  Operand system_value(ir::System value);
  Operand thread_vector(ThreadVector vector);
  Operand vertex_element(const isa::gen::VertexElement& element, unsigned component);
  Operand vertex_input(ir::Slot slot);
  Operand fragment_input(Operand& input, unsigned bytes);
  Operand fragment_system_value(ir::System value);
  Operand pixel_center(unsigned axis);
  Operand plane(unsigned attribute, unsigned component);
  Operand plane(ir::Slot slot);
  Operand barycentrics(ir::Barycentric kind);
  Operand evaluate_plane(const Operand& plane, ir::Barycentric kind);
  // A thread's pixels share a primitive, so what is flat is scalar.
  static Operand flat_value(const Operand& plane) { return plane.slice(plane.bytes - 4, 4); }
  Operand barycentric_weight(Value value);
  Operand interpolate(Value at);
  void lay_out_fragment_payload();
  void lay_out_payload();

  // select_outputs.cpp
  void end_program() override;
  void discard(Value at);
  void end_compute();
  void end_vertex();
  void end_fragment();
  Operand output(unsigned location, unsigned component);
  bool has_output(unsigned location) const;
  unsigned render_target_count() const;
  Operand render_target_header(unsigned target, bool has_alpha);
  void write_render_target(unsigned target, bool last, Operand& header);
  static void finish(mir::Instruction& send);
  Operand at_top(const Operand& payload, unsigned end_grf);

  const StageContext& context_;
  const unsigned simd_;
  Program& result_;
  Payload payload_;
  const std::vector<uint32_t> uses_;
  std::vector<uint32_t> message_uses_;  // By value: how many image instructions take it.

  // Some values are computed only where they are first needed, and forgotten when the scope ends.
  std::vector<Value> scoped_;
  std::vector<size_t> scope_starts_;
  std::vector<uint8_t> logic_depth_;  // By value: the height of a boolean's deferred operations.
  std::vector<bool> masked_;          // By marker.
  // By value: the instruction that may take over its saturation.
  std::vector<std::pair<mir::BlockId, uint32_t>> producers_;

  std::array<KnownFlag, 4> known_flags_{};
  uint8_t free_flags_ = 4;
  uint8_t next_flag_ = 0;
  std::optional<uint8_t> flag_in_the_making_;

  std::array<Value, ir::kLocationCount * 4> outputs_{};
  std::vector<uint32_t> array_offsets_;  // In a lane's private memory, and then its end.
  Operand private_lane_base_;
  Operand private_header_;

  // A fragment thread's optional inputs.
  std::array<Operand, isa::gen::kBarycentricCount> barycentrics_;
  Operand source_depth_;
  Operand source_w_;
  Operand coverage_;
  bool tracks_live_pixels_ = false;
  bool uses_running_flag_ = false;
};

}  // namespace lockstep::compiler::gen
