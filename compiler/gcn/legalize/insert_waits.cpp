// Puts s_waitcnt before the first instruction that touches what a memory instruction or an export
// has not finished with. The state at each point is a list of such operations, each with the number
// that were issued after it on the same in-order queue: that number is the wait which retires it.
#include <algorithm>

#include "compiler/gcn/assembly.h"

namespace lockstep::compiler::gcn {
namespace {

using hw::Wait;

enum class Queue : uint8_t {
  kVector,  // In order. Stores too, unless they have the next.
  kStores,
  kParameters,  // In order; counted together with kExport.
  kShared,      // In order; counted together with kScalar.
  kScalar,      // In no order.
  kExport,      // Holds its sources and EXEC.
};

struct Pending {
  Registers registers;  // None for a store, which only a fence waits for.
  Queue queue = Queue::kVector;
  bool sampled = false;
  uint8_t later = 0;

  bool is_same(const Pending& other) const {
    return registers == other.registers && queue == other.queue && sampled == other.sampled;
  }
};

using InFlight = std::vector<Pending>;

std::optional<Queue> queue_of(const hw::Instruction& instruction) {
  switch (hw::info(instruction).unit) {
    case hw::Unit::kVmem:
      return instruction.model->has_store_counter && hw::dst_dwords(instruction) == 0
                 ? Queue::kStores
                 : Queue::kVector;
    case hw::Unit::kLds:
      return instruction.opcode == Opcode::lds_param_load ? Queue::kParameters : Queue::kShared;
    case hw::Unit::kSmem: return Queue::kScalar;
    case hw::Unit::kExport: return Queue::kExport;
    default: return std::nullopt;
  }
}

unsigned& counter(Wait& wait, Queue queue) {
  switch (queue) {
    case Queue::kVector: return wait.vm;
    case Queue::kStores: return wait.vs;
    case Queue::kParameters:
    case Queue::kExport: return wait.exp;
    default: return wait.lgkm;
  }
}

// Selection leaves these where memory must be in order. They stay only as far as they are needed.
bool is_fence(const Emitted& emitted) {
  return emitted.is(Opcode::s_waitcnt) || emitted.is(Opcode::s_waitcnt_vscnt);
}

void require(Wait& wait, const Pending& pending) {
  unsigned& count = counter(wait, pending.queue);
  count = std::min<unsigned>(count, pending.later);
}

bool waits(const Wait& wait) { return wait != Wait(); }

// Returns whether the state grew.
bool include(InFlight& state, const Pending& pending) {
  const auto known =
      std::ranges::find_if(state, [&](auto& other) { return other.is_same(pending); });
  if (known == state.end()) {
    state.push_back(pending);
    return true;
  }
  if (pending.later >= known->later) return false;
  known->later = pending.later;
  return true;
}

bool must_wait(const Pending& pending, const hw::Instruction& instruction,
               const Footprint& footprint) {
  const hw::OpcodeInfo& row = hw::info(instruction);
  if (pending.queue == Queue::kExport) return footprint.writes(pending.registers);
  if (footprint.reads(pending.registers)) return true;
  if (!footprint.writes(pending.registers)) return false;
  // A load may overwrite the result of one that is sure to come back before it.
  const bool stays_behind = queue_of(instruction) == pending.queue &&
                            pending.queue != Queue::kScalar &&
                            row.has(hw::kSampler) == pending.sampled && !row.has(hw::kTied);
  return !stays_behind;
}

// The blocks that come just before a loop's first. One is added where a branch ends that block,
// so that there is room for a wait outside the loop.
std::vector<bool> find_preheaders(Assembly& assembly) {
  std::vector<bool> heads_loop(assembly.size());
  for (uint32_t index = 0; index < assembly.size(); ++index) {
    const Block& block = assembly.blocks[index];
    if (block.branches() && block.target <= index) heads_loop[block.target] = true;
  }
  std::vector<bool> preheaders;
  assembly.rebuild([&](uint32_t index, Block&& block) {
    if (heads_loop[index] && index != 0) {
      if (assembly.blocks.back().branches()) assembly.start_block();
      preheaders.resize(assembly.size());
      preheaders.back() = true;
    }
    assembly.blocks.push_back(std::move(block));
    return assembly.size() - 1;
  });
  preheaders.resize(assembly.size());
  return preheaders;
}

class WaitInsertion {
 public:
  WaitInsertion(Assembly& assembly, bool always)
      : assembly_(assembly), always_(always), preheaders_(find_preheaders(assembly)) {
    for (const Block& block : assembly.blocks) needed_.emplace_back(block.instructions.size() + 1);
  }

  // A back edge that brings something new sends the walk round again. The waits only tighten.
  void run() {
    cfg::solve_forward(
        assembly_, InFlight(), [&](uint32_t index, InFlight& state) { walk(index, state); },
        [](InFlight& entry, const InFlight& arriving, cfg::Edge edge) {
          bool grew = false;
          for (const Pending& pending : arriving)
            grew |= edge == cfg::Edge::kFollowed && include(entry, pending);
          return grew;
        });
    for (uint32_t index = 0; index < assembly_.size(); ++index) {
      std::vector<Emitted>& out = assembly_.blocks[index].instructions;
      const std::vector<Emitted> old = std::exchange(out, {});
      out.reserve(old.size() + old.size() / 4);
      for (size_t at = 0; at < old.size(); ++at) {
        Wait wait = needed_[index][at];
        Emitted next = old[at];
        if (hw::info(next.instruction).encoding == hw::Encoding::kVinterp)
          next.instruction.wait = std::exchange(wait.exp, Wait::kMaxExp);
        add_wait(out, wait, next.line);
        if (!is_fence(next)) out.push_back(next);
      }
      add_wait(out, needed_[index].back(), 0);
    }
  }

 private:
  void add_wait(std::vector<Emitted>& out, Wait wait, uint32_t line) const {
    if (const unsigned stores = std::exchange(wait.vs, Wait::kMaxVs); stores != Wait::kMaxVs)
      out.emplace_back(assembly_.make(Opcode::s_waitcnt_vscnt, static_cast<int32_t>(stores), line))
          .instruction.src[0] = hw::Operand::kNull;
    if (!waits(wait)) return;
    if (!out.empty() && out.back().is(Opcode::s_waitcnt)) {
      const Wait before = hw::wait_of(out.back().instruction);
      wait = {std::min(wait.vm, before.vm), std::min(wait.exp, before.exp),
              std::min(wait.lgkm, before.lgkm)};
      out.pop_back();
    }
    out.push_back(assembly_.make(Opcode::s_waitcnt, wait.pack(*assembly_.model), line));
  }

  void walk(uint32_t index, InFlight& state) {
    state_.swap(state);
    const std::vector<Emitted>& instructions = assembly_.blocks[index].instructions;
    for (size_t at = 0; at < instructions.size(); ++at) {
      const auto queue = queue_of(instructions[at].instruction);
      if (state_.empty() && !queue) continue;
      const Footprint footprint(instructions[at]);
      wait_before(instructions[at], footprint, needed_[index][at]);
      if (queue) issue(*queue, instructions[at], footprint);
    }
    if (preheaders_[index]) wait_before_loop(assembly_.blocks[index + 1], needed_[index].back());
    state_.swap(state);
  }

  // What the loop would wait for at once is waited for outside it, and so only once.
  void wait_before_loop(const Block& head, Wait& wait) {
    for (const Emitted& emitted : head.instructions) {
      wait_before(emitted, Footprint(emitted), wait);
      if (state_.empty() || queue_of(emitted.instruction)) return;
    }
  }

  void wait_before(const Emitted& emitted, const Footprint& footprint, Wait& wait) {
    Wait fence = is_fence(emitted) ? hw::wait_of(emitted.instruction) : Wait();
    for (const Pending& pending : state_) {
      const bool is_fenced = counter(fence, pending.queue) == 0 && pending.queue != Queue::kScalar;
      if (always_ || is_fenced || must_wait(pending, emitted.instruction, footprint)) {
        require(wait, pending);
      }
    }
    if (!waits(wait)) return;
    std::erase_if(state_,
                  [&](const Pending& each) { return counter(wait, each.queue) <= each.later; });
  }

  void issue(Queue queue, const Emitted& emitted, const Footprint& footprint) {
    if (queue == Queue::kExport) {
      for (const Registers& source : footprint.read) include(state_, {source, queue});
      include(state_, {{code(hw::Operand::kExec), 2}, queue});
      return;
    }
    // The counters' largest values mean no wait.
    Wait largest{.lgkm = assembly_.model->max_lgkmcnt};
    const unsigned limit = counter(largest, queue) - 1;
    for (Pending& pending : state_) {
      if (pending.queue == queue && queue != Queue::kScalar && pending.later < limit)
        ++pending.later;
    }
    include(state_, {footprint.written[0], queue, hw::info(emitted.instruction).has(hw::kSampler)});
  }

  Assembly& assembly_;
  const bool always_;
  const std::vector<bool> preheaders_;
  std::vector<std::vector<Wait>> needed_;  // By block: before each instruction, and at its end.
  InFlight state_;
};

}  // namespace

void insert_waits(Assembly& assembly, bool always) { WaitInsertion(assembly, always).run(); }

}  // namespace lockstep::compiler::gcn
