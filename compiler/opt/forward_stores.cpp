// Remembers what the last few loads and stores found or left in memory, so that a later load of the
// same place needs no access.
#include <algorithm>

#include "compiler/opt/passes.h"
#include "compiler/opt/rewriter.h"

namespace lockstep::compiler::opt {
namespace {

using namespace ir;

constexpr size_t kMaxKnown = 48;

// The load that reads what `op` accesses, for the accesses that this pass follows.
std::optional<Op> load_for(Op op) {
  switch (op) {
    case Op::kLoadBuffer:
    case Op::kStoreBuffer: return Op::kLoadBuffer;
    case Op::kLoadShared:
    case Op::kStoreShared: return Op::kLoadShared;
    case Op::kLoadPrivate:
    case Op::kStorePrivate: return Op::kLoadPrivate;
    default: return std::nullopt;
  }
}

struct Place {
  Op load = Op::kUndef;
  uint32_t array = 0;
  Value descriptor;
  Value base;
  int64_t offset = 0;
  unsigned bytes = 0;

  bool operator==(const Place&) const = default;
  bool may_overlap(const Place& other) const {
    if (load != other.load || array != other.array) return false;
    return descriptor != other.descriptor || base != other.base ||
           (offset < other.offset + other.bytes && other.offset < offset + bytes);
  }
};

struct Known {
  Place place;
  Value value;
  Value access;  // What is known holds only where this is visible.
};

class Forwarder : public Rewriter {
 public:
  Forwarder(Shader& shader, bool robust) : Rewriter(shader), robust_(robust) {}

 private:
  void visit_loop(Value at) override {
    known_.clear();
    Rewriter::visit_loop(at);
  }

  void visit(Value at, Values operands) override {
    const Instruction& access = old[at];
    const Value copied = copy(at, operands);
    const auto load = load_for(access.op);
    if (is_pure(access)) return;
    // Out of range, a robust buffer drops a store.
    if (!load || (access.as<Memory>().access & kCoherent) != 0 ||
        (robust_ && access.op == Op::kStoreBuffer)) {
      if (load || has(access.op, kEffect)) known_.clear();
      return;
    }
    const unsigned address = address_operands(access.op);
    const SplitOffset offset = split_offset(next, operands[address - 1]);
    const bool loads = access.op == *load;
    Place place{*load,
                access.as<Memory>().array,
                address == 2 ? operands[0] : Value(),
                offset.base,
                offset.constant,
                (loads ? access.bits : b.bits(operands.back())) / 8};
    for (unsigned n = 0; n < (loads ? access.results : operands.size() - address); ++n) {
      if (loads) {
        replace(result(at, n), recall({place, result(copied, n), copied}));
      } else {
        std::erase_if(known_, [&](const Known& each) { return each.place.may_overlap(place); });
        remember({place, operands[address + n], copied});
      }
      place.offset += place.bytes;
    }
  }

  Value recall(const Known& loaded) {
    for (const Known& each : known_) {
      if (each.place == loaded.place && b.visible(each.access)) return each.value;
    }
    remember(loaded);
    return loaded.value;
  }

  void remember(const Known& known) {
    if (known_.size() == kMaxKnown) known_.erase(known_.begin());
    known_.push_back(known);
  }

  const bool robust_;
  std::vector<Known> known_;
};

}  // namespace

bool forward_stores(Shader& shader, const PipelineState& state) {
  const auto is_candidate = [](const Instruction& each) {
    return load_for(each.op) == each.op && !is_pure(each);
  };
  if (std::ranges::none_of(shader.instructions, is_candidate)) return false;
  Forwarder(shader, state.robust_buffers).run();
  return true;
}

}  // namespace lockstep::compiler::opt
