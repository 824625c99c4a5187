// Puts s_waitcnt before the first instruction that touches what a memory instruction or an export
// has not finished with. The state at each point is a list of such operations, each with the number
// that were issued after it on the same in-order queue: that number is the wait which retires it.
#include <algorithm>

#include "compiler/gcn/stream.h"

namespace lockstep::compiler::gcn {
namespace {

using hw::Wait;

enum class Queue : uint8_t {
  kVector,  // In order, loads and stores alike.
  kShared,  // In order; counted together with kScalar.
  kScalar,  // In no order.
  kExport,  // Holds its sources and EXEC.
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

using State = std::vector<Pending>;

std::optional<Queue> queue_of(const hw::OpcodeInfo& row) {
  switch (row.unit) {
    case hw::Unit::kVmem: return Queue::kVector;
    case hw::Unit::kLds: return Queue::kShared;
    case hw::Unit::kSmem: return Queue::kScalar;
    case hw::Unit::kExport: return Queue::kExport;
    default: return std::nullopt;
  }
}

unsigned& counter(Wait& wait, Queue queue) {
  return queue == Queue::kVector ? wait.vm : queue == Queue::kExport ? wait.exp : wait.lgkm;
}

void require(Wait& wait, const Pending& pending) {
  unsigned& count = counter(wait, pending.queue);
  count = std::min<unsigned>(count, pending.later);
}

bool waits(const Wait& wait) { return wait.pack() != Wait().pack(); }

// Returns whether the state grew.
bool include(State& state, const Pending& pending) {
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

bool must_wait(const Pending& pending, const hw::OpcodeInfo& row, const Footprint& footprint) {
  if (pending.queue == Queue::kExport) return footprint.writes(pending.registers);
  if (footprint.reads(pending.registers)) return true;
  if (!footprint.writes(pending.registers)) return false;
  // A load may overwrite the result of one that is sure to come back before it.
  const bool stays_behind = queue_of(row) == pending.queue && pending.queue != Queue::kScalar &&
                            row.has(hw::kSampler) == pending.sampled && !row.has(hw::kTied);
  return !stays_behind;
}

class WaitInsertion {
 public:
  WaitInsertion(Stream& stream, bool always)
      : items_(stream.items),
        always_(always),
        places_(stream.label_places()),
        entries_(stream.label_count),
        needed_(stream.items.size()),
        heads_loop_(stream.label_count) {
    for (size_t at = 0; at < items_.size(); ++at) {
      const Label target = items_[at].target;
      if (target && places_[target.index] < at) heads_loop_[target.index] = true;
    }
  }

  void run() {
    // A back edge that brings something new sends the walk round again. The waits only tighten.
    for (size_t at = 0; at < items_.size();) at = step(at);
    std::vector<Item> items;
    items.reserve(items_.size() + items_.size() / 4);
    for (size_t at = 0; at < items_.size(); ++at) {
      if (waits(needed_[at])) add_wait(items, needed_[at], items_[at].line);
      if (!items_[at].is(Opcode::s_waitcnt)) items.push_back(items_[at]);
    }
    items_ = std::move(items);
  }

 private:
  static void add_wait(std::vector<Item>& items, Wait wait, uint32_t line) {
    if (!items.empty() && items.back().is(Opcode::s_waitcnt)) {
      const Wait before = Wait::unpack(items.back().instruction.imm);
      wait = {std::min(wait.vm, before.vm), std::min(wait.exp, before.exp),
              std::min(wait.lgkm, before.lgkm)};
      items.pop_back();
    }
    items.push_back(
        {.instruction = {.opcode = Opcode::s_waitcnt, .imm = wait.pack()}, .line = line});
  }

  size_t step(size_t at) {
    const Item& item = items_[at];
    if (item.label) {
      if (heads_loop_[item.label.index]) wait_before_loop(at);
      flow_into(item.label);
      state_ = entries_[item.label.index];
      return at + 1;
    }
    const auto queue = queue_of(hw::info(item.instruction));
    if (!state_.empty() || queue) {
      const Footprint footprint(item);
      wait_before(item, footprint, needed_[at]);
      if (queue) issue(*queue, item, footprint);
    }
    if (item.target && flow_into(item.target) && places_[item.target.index] < at) {
      state_.clear();
      return places_[item.target.index];
    }
    if (!item.falls_through()) state_.clear();
    return at + 1;
  }

  // What the loop would wait for at once is waited for outside it, and so only once.
  void wait_before_loop(size_t head) {
    for (size_t at = head + 1; at < items_.size() && !items_[at].label && !state_.empty(); ++at) {
      wait_before(items_[at], Footprint(items_[at]), needed_[head]);
      if (items_[at].target || queue_of(hw::info(items_[at].instruction))) return;
    }
  }

  bool flow_into(Label label) {
    bool grew = false;
    for (const Pending& pending : state_) grew |= include(entries_[label.index], pending);
    return grew;
  }

  void wait_before(const Item& item, const Footprint& footprint, Wait& wait) {
    Wait fence = item.is(Opcode::s_waitcnt) ? Wait::unpack(item.instruction.imm) : Wait();
    for (const Pending& pending : state_) {
      const bool is_fenced = counter(fence, pending.queue) == 0 && pending.queue != Queue::kScalar;
      if (always_ || is_fenced || must_wait(pending, hw::info(item.instruction), footprint)) {
        require(wait, pending);
      }
    }
    if (!waits(wait)) return;
    std::erase_if(state_,
                  [&](const Pending& each) { return counter(wait, each.queue) <= each.later; });
  }

  void issue(Queue queue, const Item& item, const Footprint& footprint) {
    if (queue == Queue::kExport) {
      for (const Registers& source : footprint.read) include(state_, {source, queue});
      include(state_, {{code(hw::Operand::kExec), 2}, queue});
      return;
    }
    // The counters' largest values mean no wait.
    const unsigned limit = (queue == Queue::kVector ? Wait::kMaxVm : Wait::kMaxLgkm) - 1;
    for (Pending& pending : state_) {
      if (pending.queue == queue && queue != Queue::kScalar && pending.later < limit)
        ++pending.later;
    }
    include(state_, {footprint.written[0], queue, hw::info(item.instruction).has(hw::kSampler)});
  }

  std::vector<Item>& items_;
  const bool always_;
  const std::vector<uint32_t> places_;
  std::vector<State> entries_;    // By label.
  std::vector<Wait> needed_;      // Before each item.
  std::vector<bool> heads_loop_;  // By label.
  State state_;
};

}  // namespace

void insert_waits(Stream& stream, bool always) { WaitInsertion(stream, always).run(); }

}  // namespace lockstep::compiler::gcn
