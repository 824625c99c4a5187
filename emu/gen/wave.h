// A wave, which Intel calls a thread, as the translation of each instruction sees it.
#pragma once

#include "emu/gen/regions.h"

namespace lockstep::emu::gen {

// The launch's uniform words.
namespace uniform {

inline constexpr unsigned kSurfaceStateBase = 0;  // Addresses take two.
inline constexpr unsigned kDynamicStateBase = 2;
inline constexpr unsigned kBindlessBase = 4;
inline constexpr unsigned kBindingTable = 6;
inline constexpr unsigned kSamplerTable = 7;
inline constexpr unsigned kFirstVertex = 8;
inline constexpr unsigned kParameters = 9;
inline constexpr unsigned kConstants = 16;

}  // namespace uniform

// The engine's varying words are a URB entry's, from the slot after the position. The last two
// stand for a point's coordinates.
inline constexpr unsigned kFirstVaryingWord = 4 * vue::kDistanceSlot;
inline constexpr uint16_t kPointCoordinateWord = lanes::output::kMaxVaryings - 2;

// What r1 gives a vertex's channel as its URB handle.
constexpr uint32_t urb_handle(unsigned channel) { return 0x200 + 0x10 * channel; }

// Whether workgroups may talk through memory. No bit of a load says so, but it takes a fence and an
// atomic.
bool shares_results(const Program& program);

struct Thread {
  lanes::Builder& b;
  const Program& program;
  const StageState& launch;
  RegisterFile registers{b, program};
  Channels channels{b};
  Regions regions{b, registers, channels};
  Mask signalled_barrier = b.mask_register();
  bool shares_results = gen::shares_results(program);
  uint32_t block_start = 0;  // The last instruction that a branch leads to.
  uint32_t control = 0;      // cr0.0, as the instruction in hand finds it.
};

// Each throws an Error for what it cannot run.
void build_prologue(Thread& thread);
void translate_alu(Thread& thread, uint32_t index);
void translate_send(Thread& thread, uint32_t index);

Value vertex_component(lanes::Builder& b, const VertexElement& element, unsigned component);
lanes::FloatMode float_mode(uint32_t control);

}  // namespace lockstep::emu::gen
