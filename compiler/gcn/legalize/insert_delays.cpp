// s_delay_alu. A wave that reads an unfinished result stalls in any case, but once warned, the chip
// runs other waves meanwhile. Results never depend on this, so each block is taken by itself.
#include <algorithm>

#include "compiler/gcn/assembly.h"
#include "isa/gcn/costs.h"

namespace lockstep::compiler::gcn {
namespace {

namespace delay = hw::delay;

class DelayInsertion {
 public:
  DelayInsertion(const Assembly& assembly, std::vector<Emitted>& out)
      : assembly_(assembly), out_(out) {}

  void add(const Emitted& next) {
    const hw::Instruction& instruction = next.instruction;
    const hw::Cost cost = hw::cost_of(instruction.opcode, *assembly_.model);
    // A wait outlasts anything in the ALU.
    if (next.is(Opcode::s_waitcnt_depctr) || next.is(Opcode::s_waitcnt)) in_flight_.clear();
    if (hw::is_valu(hw::info(instruction).encoding)) {
      const Footprint footprint(next);
      announce(dependency_of(next, footprint), next.line);
      if (in_flight_.size() == kRemembered) in_flight_.erase(in_flight_.begin());
      in_flight_.push_back(
          {footprint.written[0], clock_ + cost.latency, hw::is_transcendental(instruction.opcode)});
    }
    clock_ += cost.issue;
    out_.push_back(next);
  }

 private:
  static constexpr size_t kRemembered = 8;

  struct Result {
    Registers registers;
    unsigned ready = 0;
    bool is_transcendental = false;
  };

  // The result that comes last of those that the instruction reads. Zero if all are there.
  unsigned dependency_of(const Emitted& next, const Footprint& footprint) {
    const bool accumulates = hw::info(next.instruction).has(hw::kTied);
    std::array<unsigned, 2> back{};
    unsigned found = 0;
    for (auto result = in_flight_.rbegin(); result != in_flight_.rend(); ++result) {
      const unsigned distance = ++back[result->is_transcendental];
      const bool is_read = footprint.reads(result->registers) ||
                           (accumulates && footprint.writes(result->registers));
      if (!is_read || result->ready <= clock_ ||
          distance > (result->is_transcendental ? delay::kMaxTranscendental : delay::kMaxValu))
        continue;
      clock_ = result->ready;
      found = (result->is_transcendental ? delay::kTranscendental : delay::kValu) + distance;
    }
    return found;
  }

  // One s_delay_alu has room for two.
  void announce(unsigned dependency, uint32_t line) {
    if (dependency == 0) return;
    if (half_used_ && out_.size() - *half_used_ - 1 <= delay::kMaxSkip) {
      out_[*half_used_].instruction.imm |=
          static_cast<int32_t>((out_.size() - *half_used_ - 1) << delay::kSkip.first |
                               dependency << delay::kSecond.first);
      half_used_.reset();
      return;
    }
    half_used_ = out_.size();
    out_.push_back(assembly_.make(Opcode::s_delay_alu, static_cast<int32_t>(dependency), line));
  }

  const Assembly& assembly_;
  std::vector<Emitted>& out_;
  std::vector<Result> in_flight_;
  std::optional<size_t> half_used_;
  unsigned clock_ = 0;
};

}  // namespace

void insert_delays(Assembly& assembly) {
  for (Block& block : assembly.blocks) {
    const std::vector<Emitted> old = std::exchange(block.instructions, {});
    block.instructions.reserve(old.size() + old.size() / 4);
    DelayInsertion insertion(assembly, block.instructions);
    for (const Emitted& next : old) insertion.add(next);
  }
}

}  // namespace lockstep::compiler::gcn
