// Lowers what passes between the stages before the rasterizer. This pass packs slots into words,
// joins neighbours and counts emitted vertices. Each target says where its chip keeps the words.
#pragma once

#include "compiler/backend.h"
#include "compiler/opt/link/links.h"
#include "compiler/opt/rewriter.h"

namespace lockstep::compiler {

struct StageLinks {
  // Among the stages before the rasterizer. A copy stage is the next of none.
  std::optional<isa::Stage> previous;
  std::optional<isa::Stage> next;
  opt::Link inputs;
  opt::Link outputs;
  // The whole pipeline's.
  ir::TessellationModes tessellation;
  ir::GeometryModes geometry;

  isa::Domain domain() const { return tessellation.tessellator().domain; }
  // Whether a control or geometry shader takes this stage's vertices.
  bool feeds_primitives() const { return next && next != isa::Stage::kEvaluation; }
};

// The slots that a shader stores as outputs, in order.
std::vector<ir::Slot> stored_slots(const ir::Shader& shader);

class StageLowering : public opt::Rewriter {
 public:
  StageLowering(ir::Shader& shader, const StageContext& context);

  // Rewrites the shader, and leaves it in SSA form.
  void lower();

 protected:
  // Neighbouring words of a link, within one aligned four.
  struct Words {
    ir::Value vertex;  // Absent for a patch's own words, and for those of the lane's own vertex.
    unsigned first = 0;
    unsigned count = 1;
  };
  struct Output {
    ir::Slot slot;
    ir::Value value;
  };

  // What a control or geometry shader takes from the stage before it, and that stage's stores. A
  // load returns its first result.
  virtual ir::Value load_input(const Words& words) = 0;
  virtual void store_output(const Words& words, ir::Values data) = 0;
  // A control shader's outputs, as it and the evaluation shader see them.
  virtual ir::Value load_patch(const Words& words) = 0;
  virtual void store_patch(const Words& words, ir::Values data) = 0;
  // Only of the levels that the domain uses.
  virtual void store_level(unsigned level, ir::Value value) = 0;
  // `number` counts the vertices of all streams, and is below the most that the shader declares.
  virtual void emit_vertex(unsigned stream, ir::Value number, std::span<const Output> outputs) = 0;
  virtual void end_primitive(unsigned stream) = 0;
  // Of the primitive's id, the invocation and the first two coordinates of tessellation.
  virtual ir::Value system_value(ir::System value) = 0;
  virtual void begin() {}
  // `outputs` are those that a last stage, other than a geometry shader, hands to the rasterizer.
  virtual void end(std::span<const Output> /*outputs*/) {}

  isa::Stage stage() const { return old.info.stage; }
  // The link that holds the patch, in a control or evaluation shader.
  const opt::Link& patch() const {
    return stage() == isa::Stage::kControl ? links.outputs : links.inputs;
  }
  ir::Value input_patch_vertices();
  ir::Value emitted_vertices() { return b.load(emitted_); }
  ir::Variable counter(uint32_t initial = 0);

  ir::Value launch_vector(unsigned n) { return b.emit(ir::Op::kLaunchVector, 32, {}, n); }
  ir::Value launch_scalar(unsigned n) { return b.emit(ir::Op::kLaunchScalar, 32, {}, n); }
  ir::Value field(ir::Value word, unsigned first, unsigned bits);
  // index * stride + base, for small numbers.
  ir::Value scaled(ir::Value index, uint32_t stride, ir::Value base);
  ir::Value plus(ir::Value value, uint32_t more) { return b.alu_imm(ir::Op::kIAdd, value, more); }
  // In shared memory, or in one of the compiler's own buffers.
  ir::Value load_words(std::optional<OwnBuffer> buffer, ir::Value offset, unsigned count,
                       uint8_t access = 0);
  void store_words(std::optional<OwnBuffer> buffer, ir::Value offset, ir::Values data,
                   uint8_t access = 0);
  void keep_output(ir::Slot slot, ir::Value value);

  const StageContext& context;
  const StageLinks& links;

 private:
  void visit_shader() override;
  void visit(ir::Value at, ir::Values operands) override;
  std::vector<ir::Value> take_run(ir::Value at, const opt::Link& link);
  void lower_load(ir::Value at, ir::Value vertex);
  void lower_store(ir::Value at, ir::Value vertex);
  void lower_emit(unsigned stream);
  void lower_barrier(ir::Barrier barrier);
  ir::Value lower_system(ir::System value);
  ir::Value third_coordinate();

  ir::Shader& shader_;
  std::vector<bool> taken_;  // By old value: it was lowered with an earlier one.
  std::vector<Output> outputs_;
  ir::Variable emitted_;
};

}  // namespace lockstep::compiler
