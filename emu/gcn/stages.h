// Where a shader meets the fixed-function hardware: what a wave starts with, interpolation,
// exports.
#pragma once

#include <variant>

#include "emu/gcn/wave.h"
#include "emu/launch/linkage.h"
#include "emu/launch/shader.h"

namespace lockstep::emu::gcn {

using StageState = std::variant<ComputeState, VertexState, FragmentState>;

const ProgramState& program_state(const StageState& state);
Demand demand(const StageState& state);

// Throws if the chip could not be programmed so.
Interface make_interface(const StageState& state);

// For an NGG wave it loads only the user SGPRs.
void build_prologue(Wave& w, const StageState& state);
void translate_interpolation(Wave& w, const Instruction& instruction, const StageState& state);
void translate_export(Wave& w, const Instruction& instruction, const StageState& state);

// chain.cpp has what tessellation, geometry shaders and streamout add.
std::shared_ptr<const Linkage> make_linkage(const VertexState& state);
// The registers that a wave starts with, from s0 or the first system SGPR, and from v0.
std::vector<Value> system_sgprs(Wave& w, const VertexState& state);
std::vector<Value> system_vgprs(Wave& w, const VertexState& state);

// What a GS wave tells the vertex grouper with s_sendmsg.
class GeometryMessages {
 public:
  GeometryMessages(Wave& w, const StageState& state);

  void send(unsigned message);
  void check_done();

 private:
  Wave& w;
  const MergedState* state_ = nullptr;  // Null in any other stage.
  lanes::Registers emitted_;            // By stream.
  Mask done_;
};

// A fragment wave's first system SGPR. The real value is an LDS address and a mask of primitives,
// which mean nothing here; this one shows whether the shader passed it on to M0.
inline constexpr uint32_t kPrimitiveMask = 0x00010200;
inline constexpr uint32_t kCentroidsSkipped = 1U << 31;

// The varying words of a point's coordinates lie behind those of the parameters.
inline constexpr uint16_t kPointCoordinateWord = 4 * kMaxParams;

}  // namespace lockstep::emu::gcn
