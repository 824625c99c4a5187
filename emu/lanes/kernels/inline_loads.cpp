#include "emu/lanes/kernels/inline_loads.h"

#include "emu/lanes/kernels/binding.h"

namespace lockstep::emu::lanes {
namespace {

// The first offset from which so many bytes do not fit.
uint32_t end_for(uint32_t bytes, uint32_t limit) { return limit >= bytes ? limit - bytes + 1 : 0; }

}  // namespace

bool open_inline_load(const Step& step, Frame& frame, LoadSite& site) {
  const OperandList& operands = frame.program->operand_lists[step.detail];
  const Access& access = frame.program->tables.memory[operands.entry].access;
  Binding<BoundBuffer>& binding = frame.group->worker().buffers[operands.entry];
  constexpr uint32_t kPieceBytes = 4 * (kScalarWords + kMaxInlineWords);
  uint32_t padding = 0;
  if (access.space == Space::kBuffer) {
    if (!is_bound(frame, std::span(operands.src).subspan(kMemoryKey), binding)) return false;
    site.base = binding.resolved->base;
    site.stride = binding.resolved->view.stride;
    site.limit = binding.resolved->bytes;
    site.piece_end = end_for(kPieceBytes, site.limit);
    // The code reads the aligned word around a byte.
    if (reinterpret_cast<uintptr_t>(site.base) % 4 != 0) return false;
  } else {
    const Arena& arena = frame.group->arena(access.space);
    site.base = arena.base;
    site.slices = arena.slice_of_lane.data();
    site.stride = 0;
    site.limit = arena.slice_bytes;
    site.piece_end = ~uint32_t{0};
    padding = 4 * Arena::kPaddingWords;
  }
  const uint32_t words = operands.dst.size();
  for (uint32_t word = 0; word < words; ++word)
    site.ends[word] = end_for(access.bytes * (word + 1), site.limit);
  site.quick_end =
      words > 1 && padding == 0 ? end_for(4 * kMaxInlineWords, site.limit) : site.ends[words - 1];
  if (binding.scattered_runs != 0) site.piece_end = 0;
  site.lanes = site.inside = {};
  site.gathers = 0;
  return true;
}

void close_inline_load(const Step& step, Frame& frame, const LoadSite& site) {
  constexpr uint32_t kManyGathers = 4;
  constexpr uint8_t kRunsBetweenAttempts = 31;
  if (site.gathers != 0) {
    uint8_t& runs = frame.group->worker()
                        .buffers[frame.program->operand_lists[step.detail].entry]
                        .scattered_runs;
    runs = runs != 0 ? runs - 1 : site.gathers >= kManyGathers ? kRunsBetweenAttempts : 0;
  }
  if (frame.listening || frame.loaded_outside) review_inline_load(step, frame, site);
}

}  // namespace lockstep::emu::lanes
