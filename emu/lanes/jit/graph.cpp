#include "emu/lanes/jit/graph.h"

#include <algorithm>
#include <set>

#include "emu/lanes/jit/nodes.h"
#include "emu/lanes/jit/order.h"
#include "emu/lanes/kernels/inline_loads.h"
#include "emu/lanes/run/group.h"

namespace lockstep::emu::lanes::jit {
namespace {

// Follows what each row and mask holds through the steps of a run.
class Tracer {
 public:
  Tracer(const Program& program, Graph& graph, unsigned width)
      : program_(program), graph_(graph), nodes_(graph, width), width_(width) {}

  // kNoNode if the step has only a kernel.
  NodeIndex value_of(uint32_t index) {
    const Step& step = program_.steps[index];
    const StepInfo& info = program_.infos[index];
    const auto in = [&](unsigned i) { return read(step.src[i]); };
    const auto mask = [&](unsigned i) { return read_mask(step.src[i].offset); };
    switch (info.code) {
      case Code::kAlu: return nodes_.arithmetic(static_cast<Op>(info.op), in(0), in(1), in(2));
      case Code::kSelect: return nodes_.select(mask(0), in(1), in(2));
      case Code::kCompare: return nodes_.compare(static_cast<Compare>(info.op), in(0), in(1));
      case Code::kPermute:
        if (!step.dst.is_vector()) return kNoNode;
        return step.detail <= width_ ? nodes_.permute(in(0), in(1), step.detail) : kNoNode;
      case Code::kMaskOp: break;
      default: return kNoNode;
    }
    switch (static_cast<MaskOp>(info.op)) {
      case MaskOp::kAnd:
        return step.src[1].offset == kAllMask ? mask(0)
                                              : nodes_.add(Kind::kMaskAnd, mask(0), mask(1));
      case MaskOp::kAndNot: return nodes_.add(Kind::kMaskAndNot, mask(1), mask(0));
      case MaskOp::kOr: return nodes_.add(Kind::kMaskOr, mask(0), mask(1));
      case MaskOp::kXor: break;
    }
    return nodes_.add(Kind::kMaskXor, mask(0), mask(1));
  }

  void add_step(uint32_t index, uint32_t end_step) {
    const Step& step = program_.steps[index];
    const StepInfo& info = program_.infos[index];
    if (info.code == Code::kLoad) return add_load(step, end_step);
    write(step, step.dst, value_of(index), info.is_register, info.last_use >= end_step);
  }

  // Each comes with the node that reads the old contents, if there is one.
  std::vector<std::pair<Node, NodeIndex>> stores() {
    Guards guards = load_guards_;
    std::vector<std::pair<Node, NodeIndex>> list;
    for (const Node& store : loads_) list.emplace_back(store, store.src[1]);
    for (const auto* contents : {&rows_, &masks_}) {
      for (const auto& [offset, content] : *contents) {
        if (!content.store) continue;
        list.push_back(
            {{*content.store, {content.stored, kNoNode, kNoNode}, offset}, content.first});
        guards.insert(content.guards.begin(), content.guards.end());
        graph_.stores_scalars |= content.store == Kind::kStoreScalarRow;
      }
    }
    if (guards.contains(kAllMask)) guards = {kAllMask};
    graph_.guards.assign(guards.begin(), guards.end());
    return list;
  }

 private:
  using Guards = std::set<uint32_t>;

  struct Content {
    Guards guards;
    NodeIndex value = kNoNode;
    NodeIndex first = kNoNode;
    NodeIndex stored = kNoNode;
    std::optional<Kind> store;
  };

  void write(const Step& step, Operand dst, NodeIndex value, bool is_register, bool outlasts) {
    const bool to_mask = is_mask(graph_.nodes[value].kind);
    const Guards guards = guards_of(read_mask(step.under));
    // A result is unspecified outside its mask, and a register keeps what it had.
    const NodeIndex enabled =
        is_register && (to_mask || dst.is_vector()) ? enabled_lanes(step.under) : kNoNode;
    if (enabled != kNoNode && to_mask) {
      const NodeIndex kept = nodes_.add(Kind::kMaskAndNot, enabled, read_mask(dst.offset));
      value = nodes_.add(Kind::kMaskOr, nodes_.add(Kind::kMaskAnd, enabled, value), kept);
    } else if (enabled != kNoNode) {
      value = nodes_.select(enabled, value, read(dst));
    }
    const Kind store = to_mask           ? Kind::kStoreMask
                       : dst.is_vector() ? Kind::kStoreRow
                                         : Kind::kStoreScalarRow;
    Content& content = (to_mask ? masks_ : rows_)[dst.offset];
    content.value = content.stored = value;
    if (!is_register) content.guards.clear();
    if (store != Kind::kStoreScalarRow) content.guards.insert(guards.begin(), guards.end());
    // The row that it is in may be written before this one is.
    if (is_in_memory(graph_.nodes[value].kind)) content.stored = nodes_.add(Kind::kCopy, value);
    content.store = is_register || outlasts ? std::optional(store) : std::nullopt;
  }

  void add_load(const Step& step, uint32_t end_step) {
    const OperandList& operands = program_.operand_lists[step.detail];
    const Access& access = program_.tables.memory[operands.entry].access;
    const uint32_t site = graph_.loads++;
    const auto field = [&](size_t offset) {
      return nodes_.leaf(Kind::kSiteWord, site_detail(site, offset));
    };
    const auto op = [&](Op which, NodeIndex a, uint32_t constant) {
      return nodes_.arithmetic(which, a, nodes_.literal(constant), kNoNode);
    };
    NodeIndex within = operands.src[kOffset].present() ? read(operands.src[kOffset]) : kNoNode;
    const auto add = [&](NodeIndex more) {
      within = within == kNoNode ? more : nodes_.add(Kind::kAdd, within, more);
    };
    if (operands.src[kIndex].present())
      add(nodes_.add(Kind::kMul, read(operands.src[kIndex]), field(offsetof(LoadSite, stride))));
    if (access.immediate != 0 || within == kNoNode) add(nodes_.literal(access.immediate));

    NodeIndex place = within;
    if (access.space == Space::kLaneScratch) {
      place = nodes_.add(Kind::kMinU, place, field(offsetof(LoadSite, limit)));
      place = nodes_.add(
          Kind::kAdd, op(Op::kShl, op(Op::kShrU, place, 2), std::countr_zero(kLaneScratchStride)),
          op(Op::kAnd, place, 3));
    }
    if (access.space != Space::kBuffer)
      place = nodes_.add(Kind::kAdd, place, nodes_.leaf(Kind::kSlices, site));
    // Its row may be written before the site is.
    if (is_in_memory(graph_.nodes[place].kind)) place = nodes_.add(Kind::kCopy, place);
    // Less than a word is taken out of one that reaches no further aligned word than it does.
    const NodeIndex before = op(Op::kMinU, op(Op::kAnd, place, 3), 4 - access.bytes);
    const NodeIndex from = access.bytes == 4 ? place : nodes_.add(Kind::kSub, place, before);
    const NodeIndex enabled = enabled_lanes(step.under);
    const NodeIndex load =
        nodes_.add(Kind::kLoad, from, within, enabled != kNoNode ? enabled : read_mask(kAllMask),
                   site_detail(site, operands.dst.size()));
    loads_.push_back({Kind::kStoreOffsets, {place, load, kNoNode}, site});
    load_guards_.merge(guards_of(read_mask(step.under)));

    std::vector<NodeIndex> words;
    while (words.size() < operands.dst.size())
      words.push_back(nodes_.add(Kind::kLoadedWord, load, kNoNode, kNoNode, words.size()));
    if (access.bytes != 4)
      words[0] = nodes_.arithmetic(Op::kExtractU, words[0], op(Op::kShl, before, 3),
                                   nodes_.literal(8 * access.bytes));
    const StepInfo& info = program_.infos[&step - program_.steps.data()];
    for (size_t i = 0; i < words.size(); ++i)
      write(step, operands.dst[i], words[i], info.is_register, info.last_use >= end_step);
  }

  // Masks, as the run finds them, that together have all the lanes of this one.
  Guards guards_of(NodeIndex mask, unsigned depth = 4) const {
    const Node& node = graph_.nodes[mask];
    if (node.kind == Kind::kLoadMask) return {node.detail};
    if (depth == 0 || node.kind < Kind::kMaskAnd) return {kAllMask};
    Guards second = guards_of(node.src[1], depth - 1);
    if (node.kind == Kind::kMaskAndNot) return second;
    Guards first = guards_of(node.src[0], depth - 1);
    if (node.kind == Kind::kMaskAnd) return first.contains(kAllMask) ? second : first;
    first.merge(second);
    return first;
  }

  NodeIndex read(Operand operand) {
    if (!operand.present()) return nodes_.literal(0);
    Content& content = rows_[operand.offset];
    if (content.value != kNoNode) return content.value;
    const auto& constants = program_.constants;
    const auto constant =
        std::ranges::lower_bound(constants, operand.offset, {}, &Program::Splat::offset);
    if (constant != constants.end() && constant->offset == operand.offset)
      return nodes_.literal(constant->word);
    for (const auto& [offset, pattern] : program_.lane_constants) {
      if (offset == operand.offset && pattern.size() <= width_) return nodes_.repeated(pattern);
    }
    const Kind kind = operand.is_vector()         ? Kind::kRow
                      : operand.chunk_stride != 0 ? Kind::kScalarRow
                                                  : Kind::kSplat;
    return content.value = content.first = nodes_.leaf(kind, operand.offset);
  }

  NodeIndex read_mask(uint32_t index) {
    Content& content = masks_[index];
    if (content.value == kNoNode)
      content.value = content.first = nodes_.leaf(Kind::kLoadMask, index);
    return content.value;
  }

  // kNoNode for all. A chunk that is run has only running waves, unless it has several.
  NodeIndex enabled_lanes(uint32_t under) {
    const bool is_active = under >= kActiveMasks && under < kActiveMasks + kMaxPlanes;
    if (program_.shape.row_lanes >= kChunkLanes || is_active)
      return under == kAllMask ? kNoNode : read_mask(under);
    const NodeIndex running = nodes_.leaf(Kind::kLoadRunning, 0);
    return under == kAllMask ? running : nodes_.add(Kind::kMaskAnd, running, read_mask(under));
  }

  const Program& program_;
  Graph& graph_;
  Nodes nodes_;
  unsigned width_;
  std::map<uint32_t, Content> rows_;
  std::map<uint32_t, Content> masks_;
  std::vector<Node> loads_;  // The node that ends each.
  Guards load_guards_;
};

}  // namespace

bool can_compile(const Program& program, uint32_t step, unsigned width) {
  const StepInfo& info = program.infos[step];
  const Step& operands = program.steps[step];
  // Such a write depends on the whole chunk's mask.
  const bool to_scalar =
      (info.code == Code::kAlu || info.code == Code::kSelect) && !operands.dst.is_vector();
  if (to_scalar && operands.under != kAllMask) return false;
  Graph graph;
  return Tracer(program, graph, width).value_of(step) != kNoNode;
}

bool can_inline_load(const Program& program, uint32_t first_step, uint32_t step) {
  if (program.infos[step].code != Code::kLoad || !program.steps[step].dst.is_vector()) return false;
  const OperandList& operands = program.operand_lists[program.steps[step].detail];
  const Access& access = program.tables.memory[operands.entry].access;
  const size_t most_words =
      access.bytes == 4 && access.space != Space::kLaneScratch ? kMaxInlineWords : 1;
  if (access.space == Space::kGlobal || operands.dst.size() > most_words) return false;
  // The buffer is found before the run starts.
  return std::ranges::none_of(std::span(operands.src).subspan(kMemoryKey), [&](Operand key) {
    const auto writes = [&](const Step& earlier) { return earlier.dst.offset == key.offset; };
    return key.is_vector() ||
           std::ranges::any_of(std::span(program.steps).subspan(first_step, step - first_step),
                               writes);
  });
}

Graph build_graph(const Program& program, uint32_t first_step, uint32_t end_step, unsigned width) {
  Graph graph;
  Tracer tracer(program, graph, width);
  // Planes side by side hide latency, but AVX2 has too few registers for that.
  std::vector<uint8_t> planes;
  for (uint32_t step = first_step; step < end_step; ++step) {
    tracer.add_step(step, end_step);
    planes.resize(graph.nodes.size(), width == 8 ? program.steps[step].origin.plane : 0);
  }
  // Nothing may come between a load and its words.
  if (graph.loads != 0) std::ranges::fill(planes, 0);
  std::vector<NodeIndex> replaced;
  for (const auto& [store, old] : tracer.stores()) {
    graph.nodes.push_back(store);
    replaced.push_back(old);
  }
  if (width == 16) merge_logic(graph);
  put_in_order(graph, std::move(planes), replaced);
  if (width == 16 && graph.loads == 0 && program.shape.planes == 1) pair_vectors(graph);
  return graph;
}

bool can_compile_on_whole_masks(const Program& program, uint32_t step) {
  const Code code = program.infos[step].code;
  return code == Code::kMaskOp || (code == Code::kAny && program.steps[step].detail >= 8);
}

Graph build_mask_graph(const Program& program, uint32_t first_step, uint32_t end_step) {
  constexpr uint32_t kMaskWords = sizeof(LaneBits) / 4;
  Graph graph{.on_whole_masks = true};
  Nodes nodes(graph, kMaskWords);
  std::map<uint32_t, NodeIndex> written;
  const auto old = [&](uint32_t mask) { return nodes.leaf(Kind::kRow, mask * kMaskWords); };
  const auto read = [&](uint32_t mask) {
    return written.contains(mask) ? written[mask] : old(mask);
  };
  std::set<uint32_t> stored;
  for (uint32_t index = first_step; index < end_step; ++index) {
    const Step& step = program.steps[index];
    const StepInfo& info = program.infos[index];
    constexpr std::array kOps{Op::kAnd, Op::kAndNot, Op::kOr, Op::kXor};
    const NodeIndex a = read(step.src[0].offset);
    NodeIndex value =
        info.code == Code::kAny
            ? nodes.add(Kind::kXor,
                        nodes.add(Kind::kEmptyClusters, a, kNoNode, kNoNode, step.detail),
                        read(kAllMask))
            : nodes.arithmetic(kOps[info.op], a, read(step.src[1].offset), kNoNode);
    if (info.is_register) {
      const NodeIndex enabled =
          nodes.add(Kind::kAnd, nodes.leaf(Kind::kScalarRow, 0), read(step.under));
      value = nodes.arithmetic(Op::kBitSelect, enabled, value, read(step.dst.offset));
    }
    written[step.dst.offset] = value;
    if (info.is_register || info.last_use >= end_step) stored.insert(step.dst.offset);
  }
  std::vector<NodeIndex> replaced;
  for (const uint32_t mask : stored) replaced.push_back(old(mask));
  const std::vector<uint8_t> planes(graph.nodes.size());
  for (const uint32_t mask : stored)
    graph.nodes.push_back({Kind::kStoreRow, {written[mask], kNoNode, kNoNode}, mask * kMaskWords});
  put_in_order(graph, planes, replaced);
  return graph;
}

}  // namespace lockstep::emu::lanes::jit
