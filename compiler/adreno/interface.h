// What a stage is launched with and leaves behind. The allocator is free to place all of it, and
// the launch state then tells the chip where.
#pragma once

#include "compiler/adreno/machine.h"
#include "compiler/adreno/program.h"
#include "compiler/backend.h"

namespace lockstep::compiler::adreno {

// One operand of kArrive or of `end`.
struct Port {
  enum Kind : uint8_t {
    kWorkgroupId,
    kLocalId,
    kVertexId,
    kInstanceId,
    kHeader,
    kRelativePatch,
    kPrimitiveId,
    kTessCoord,
    kAttribute,    // By location.
    kBarycentric,  // By ir::SampleAt, the perspective ones first.
    kFace,
    kSampleId,
    kSampleMask,
    kFragXy,
    kFragZw,
    kPrefetch,  // By its place in FragmentState::prefetches.
    kVarying,   // By its first word.
    kFlags,
    kColor,
    kDepthOut,
    kStencilOut,
    kSampleMaskOut,
  };

  Kind kind = kWorkgroupId;
  uint8_t index = 0;
  uint8_t components = 0;  // A mask.
};

// The immediate of launch_vector is a port's kind, with this for the second of its registers.
inline constexpr unsigned kSecondComponent = 1 << 8;
// Where the lowering of a geometry shader stores the flags of its vertex.
inline constexpr ir::Slot kVertexFlags{ir::kForwarded, 2};

// The ports that stay in the first registers from a VS or DS to the HS or GS that it chains to.
std::span<const Port::Kind> chained_ports(const Program& program);

// Where a port is in `ports`. One that is not there yet is added.
size_t find_port(std::vector<Port>& ports, Port::Kind kind, unsigned index);

struct Interface {
  std::vector<Port> inputs;
  std::vector<Port> outputs;
};

// The words that pass from the vertex stage. Both stages work this out alike.
class VaryingWords {
 public:
  explicit VaryingWords(const StageContext& context);

  unsigned word(ir::Slot slot) const;
  // The fragment shader does not read the position, so the rasterizer's own values take its words.
  unsigned primitive_id() const { return word({ir::kPosition, 0}); }
  unsigned point_coordinate(unsigned axis) const { return primitive_id() + 1 + axis; }

 private:
  unsigned user_words_ = 0;
};

// The launch state, but for registers.
Program start_program(const ir::ShaderInfo& info, const StageContext& context);

// Fills in the registers of an allocated program's ports.
void place_ports(const Interface& interface, const mir::Program& allocated, Program& program);

chip::ShaderControl& control_of(Program& program);

}  // namespace lockstep::compiler::adreno
