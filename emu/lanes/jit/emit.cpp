// A kernel is a loop over the vectors that have a lane to work on. Registers are given
// out as the code is written, and the value whose next use is furthest off gives way.
#include "emu/lanes/jit/emit.h"

#include <xbyak/xbyak.h>

#include <algorithm>
#include <map>
#include <utility>

#include "emu/lanes/jit/instructions.h"
#include "emu/lanes/jit/loads.h"
#include "emu/lanes/kernels/inline_loads.h"

namespace lockstep::emu::lanes::jit {
namespace {

using namespace Xbyak::util;
using Xbyak::CodeGenerator;
using Xbyak::Opmask;
using Xbyak::Xmm;

constexpr unsigned kSlotBytes = 4 * kScalarWords;
constexpr int kNowhere = -1;

class Emitter {
 public:
  Emitter(CodeGenerator& code, const Graph& graph, unsigned width)
      : c_(code), graph_(graph), width_(width) {}

  // Returns where the kernel starts.
  size_t run() {
    Xbyak::Label literals;
    c_.align(kSlotBytes);
    for (unsigned lane = 0; lane < kScalarWords; ++lane) c_.dd(1u << lane);
    for (unsigned lane = 0; lane < kScalarWords; ++lane) c_.dd(0);
    c_.L(literals);
    for (const uint32_t word : graph_.literals) c_.dd(word);

    const size_t start = c_.getSize();
    if (graph_.loads != 0) {
      c_.push(kSites);
      c_.push(r12);
      c_.mov(kSites, c_.ptr[kFrame + offsetof(Frame, sites)]);
    }
    c_.push(rbp);
    c_.mov(rbp, rsp);
    c_.and_(rsp, -static_cast<int>(kSlotBytes));
    c_.sub(rsp, 0x10000);  // Room for a 32-bit size, which is known only at the end.
    const size_t stack_size_at = c_.getSize() - 4;
    c_.lea(kLiterals, c_.ptr[rip + literals]);
    if (graph_.on_whole_masks) {
      c_.mov(kRows, c_.ptr[kFrame + offsetof(Frame, masks)]);
      c_.lea(kScalars, c_.ptr[kFrame + offsetof(Frame, running)]);
      emit_nodes(graph_.order);
    } else {
      emit_loop();
    }
    c_.vzeroupper();
    c_.leave();
    if (graph_.loads != 0) {
      c_.pop(r12);
      c_.pop(kSites);
    }
    c_.ret();
    c_.rewrite(stack_size_at, slots_ * kSlotBytes, 4);
    return start;
  }

 private:
  struct Value {
    std::vector<uint32_t> uses;  // The next is last.
    int reg = kNowhere;
    int slot = kNowhere;
  };

  // A load leaves its words in places of its own, which the nodes straight after it copy.
  bool is_operand(NodeIndex index) const {
    return index != kNoNode && graph_.nodes[index].kind != Kind::kLoad;
  }
  bool wide() const { return width_ == 16; }
  // AVX2 has no mask registers, and keeps a mask as a vector of all ones or zeros.
  bool in_opmask(NodeIndex index) const { return wide() && is_mask(graph_.nodes[index].kind); }
  std::vector<NodeIndex>& holders(NodeIndex index) { return holders_[in_opmask(index) ? 1 : 0]; }
  Xmm vector(int reg) const { return host_vector(reg, width_); }
  Xbyak::Address slot(int number) const { return c_.ptr[rsp + number * kSlotBytes]; }

  static size_t word_of(const Node& node) { return node.detail + node.vector * kScalarWords; }

  Xbyak::Address home(NodeIndex index) const {
    const Node& node = graph_.nodes[index];
    if (!is_in_memory(node.kind)) return slot(values_[index].slot);
    constexpr std::array kBases{kRows, kScalars, kWords, kLiterals};
    return c_.ptr[kBases[static_cast<size_t>(node.kind)] + 4 * word_of(node)];
  }

  // In halves, as the scheduler stores them. A wider load would wait for those stores to finish.
  void load_mask(const Xbyak::Ymm& to, const Xbyak::RegExp& from) {
    c_.vmovups(Xmm(to.getIdx()), c_.ptr[from]);
    c_.vinsertf128(to, to, c_.ptr[from + 16], 1);
  }

  void find_vectors() {
    c_.vxorps(xmm3, xmm3, xmm3);
    c_.vxorps(xmm0, xmm0, xmm0);
    for (const uint32_t guard : graph_.guards) {
      load_mask(ymm1, kMasks + guard * sizeof(LaneBits));
      c_.vorps(ymm0, ymm0, ymm1);
    }
    load_mask(ymm1, kFrame + offsetof(Frame, running));
    c_.vandps(ymm0, ymm0, ymm1);
    if (graph_.stores_scalars) {
      // The first vector of each running chunk.
      c_.vpcmpeqq(ymm1, ymm1, ymm3);
      c_.vpcmpeqq(ymm1, ymm1, ymm3);
      c_.vpsrlq(ymm1, ymm1, 63);
      c_.vorps(ymm0, ymm0, ymm1);
    }
    if (wide()) {
      c_.vptestmw(k1, ymm0, ymm0);
      c_.kmovw(kVectors, k1);
    } else {
      c_.vpcmpeqb(ymm0, ymm0, ymm3);
      c_.vpmovmskb(kVectors, ymm0);
      c_.not_(kVectors);
    }
  }

  void emit_loop() {
    c_.mov(kWords, c_.ptr[kFrame + offsetof(Frame, words)]);
    c_.mov(kMasks, c_.ptr[kFrame + offsetof(Frame, masks)]);
    if (wide()) {
      c_.mov(eax, 0xaaaa);
      c_.kmovw(kOddLanes, eax);
    }
    find_vectors();
    if (!graph_.paired_order.empty()) {
      c_.lea(eax, c_.ptr[kVectors.cvt64() * 2]);
      c_.and_(eax, kVectors);
      c_.and_(eax, 0xaaaa);
      c_.shr(eax, 1);
      c_.imul(ecx, eax, 3);
      c_.xor_(ecx, kVectors);
      c_.mov(c_.ptr[rsp], ecx);
      c_.mov(kVectors, eax);
      emit_vectors(graph_.paired_order);
      c_.mov(kVectors, c_.ptr[rsp]);
    }
    emit_vectors(graph_.order);
    commit_scalars();
  }

  void emit_nodes(std::span<const NodeIndex> order) {
    values_.assign(graph_.nodes.size(), {});
    holders_[0].assign(graph_.loads != 0 ? first_load_vector(width_) : wide() ? 32 : 16, kNoNode);
    holders_[1].assign(graph_.loads != 0 ? kFirstLoadMask : kOddLanes.getIdx(), kNoNode);
    for (uint32_t place = order.size(); place-- != 0;) {
      for (const NodeIndex source : graph_.nodes[order[place]].src) {
        if (is_operand(source)) values_[source].uses.push_back(place);
      }
    }
    for (const NodeIndex index : order) emit_node(index);
  }

  void emit_vectors(std::span<const NodeIndex> order) {
    Xbyak::Label next_vector;
    Xbyak::Label done;
    c_.test(kVectors, kVectors);
    c_.jz(done, CodeGenerator::T_NEAR);

    c_.L(next_vector);
    c_.tzcnt(ecx, kVectors);
    if (wide()) c_.add(ecx, ecx);
    c_.imul(kRows, kMaskByte, 32);
    c_.add(kRows, kWords);
    find_chunk();
    c_.lea(kScalars, c_.ptr[kWords + rax * 8]);
    emit_nodes(order);
    c_.blsr(kVectors, kVectors);
    c_.jnz(next_vector, CodeGenerator::T_NEAR);
    c_.L(done);
  }

  // Leaves eight times its number in rax.
  void find_chunk() {
    c_.mov(eax, ecx);
    c_.and_(eax, ~7);
  }

  int take_slot() {
    if (free_slots_.empty()) return slots_++;
    const int taken = free_slots_.back();
    free_slots_.pop_back();
    return taken;
  }

  // Never takes the register of a source of the node in hand, unless that has been released.
  int take_register(NodeIndex index) {
    std::vector<NodeIndex>& file = holders(index);
    // k0 cannot mask an instruction.
    const int unusable = in_opmask(index) ? 1 : 0;
    const auto distance = [&](NodeIndex holder) -> uint64_t {
      if (holder == kNoNode) return UINT64_MAX;
      return std::ranges::count(current_->src, holder) != 0 ? 0 : values_[holder].uses.back();
    };
    const auto chosen = std::ranges::max_element(file.begin() + unusable, file.end(), {}, distance);
    const int reg = static_cast<int>(chosen - file.begin());
    if (const NodeIndex old = std::exchange(*chosen, index); old != kNoNode) {
      if (values_[old].slot == kNowhere && !is_in_memory(graph_.nodes[old].kind)) {
        values_[old].slot = take_slot();
        in_opmask(old) ? c_.kmovw(home(old), Opmask(reg)) : c_.vmovups(home(old), vector(reg));
      }
      values_[old].reg = kNowhere;
    }
    return values_[index].reg = reg;
  }

  int fetch(NodeIndex index) {
    if (values_[index].reg != kNowhere) return values_[index].reg;
    const int reg = take_register(index);
    in_opmask(index) ? c_.kmovw(Opmask(reg), home(index)) : c_.vmovups(vector(reg), home(index));
    return reg;
  }

  void release(NodeIndex index) {
    if (!is_operand(index)) return;
    Value& value = values_[index];
    value.uses.pop_back();
    if (!value.uses.empty()) return;
    if (value.reg != kNowhere) holders(index)[value.reg] = kNoNode;
    // Not at once: a spill for this very node must not take it.
    if (value.slot != kNowhere) dying_slots_.push_back(value.slot);
  }

  static bool commutes(Kind kind) {
    return kind == Kind::kAdd || kind == Kind::kMul || kind == Kind::kAnd || kind == Kind::kOr ||
           kind == Kind::kXor;
  }

  // The source that an instruction can read from memory.
  static size_t memory_source(const Node& node) {
    if (node.kind == Kind::kSelect) return 1;
    if (node.kind >= Kind::kFromHalf && node.kind <= Kind::kEmptyClusters) return 3;
    if (node.kind == Kind::kFFma || node.kind == Kind::kLogic || node.kind == Kind::kLoad ||
        is_store(node.kind))
      return 3;
    const bool shifts = node.kind >= Kind::kRotateRight && node.kind <= Kind::kShrS;
    return node.src[1] != kNoNode ? 1 : shifts ? 3 : 0;
  }

  void emit_node(NodeIndex index) {
    Node node = *(current_ = &graph_.nodes[index]);
    if (commutes(node.kind) && values_[node.src[0]].reg == kNowhere)
      std::swap(node.src[0], node.src[1]);
    std::array<int, 3> in{0, 0, 0};
    std::optional<Xbyak::Address> in_memory;
    for (size_t i = 0; i < in.size() && is_operand(node.src[i]); ++i) {
      const Value& value = values_[node.src[i]];
      const bool reread =
          value.uses.size() == 1 || graph_.nodes[node.src[i]].kind == Kind::kLiteral;
      if (i == memory_source(node) && value.reg == kNowhere && !in_opmask(node.src[i]) && reread) {
        in_memory = home(node.src[i]);
      } else {
        in[i] = fetch(node.src[i]);
      }
    }
    for (const NodeIndex source : node.src) release(source);

    if (is_store(node.kind)) {
      emit_store(node, in[0]);
    } else if (node.kind == Kind::kLoad) {
      emit_load(c_, {node.detail >> 16, node.detail & 0xffff, vector(in[0]), vector(in[1]), in[2]});
    } else if (node.kind == Kind::kFFma || node.kind == Kind::kLogic) {
      emit_in_place(index, in);
    } else {
      const int out = take_register(index);
      const Xmm last = vector(in[std::min<size_t>(memory_source(node), 2)]);
      const Xbyak::Operand& operand =
          in_memory ? static_cast<const Xbyak::Operand&>(*in_memory) : last;
      is_mask(node.kind) ? Instructions(c_, width_).make_mask(node, out, in, operand)
                         : Instructions(c_, width_).make_vector(node, vector(out), in, operand);
    }
    free_slots_.insert(free_slots_.end(), dying_slots_.begin(), dying_slots_.end());
    dying_slots_.clear();
  }

  // These overwrite one of their three sources.
  void emit_in_place(NodeIndex index, std::array<int, 3> in) {
    const Node& node = graph_.nodes[index];
    const size_t dying =
        std::ranges::find(in, kNoNode, [&](int reg) { return holders_[0][reg]; }) - in.begin();
    const size_t first = dying % 3;
    if (dying < 3) {
      holders_[0][values_[index].reg = in[first]] = index;
    } else {
      c_.vmovups(vector(take_register(index)), vector(in[0]));
    }
    std::swap(in[0], in[first]);
    const Xmm out = vector(values_[index].reg);
    if (node.kind == Kind::kFFma) {
      return first == 2 ? c_.vfmadd231ps(out, vector(in[1]), vector(in[2]))
                        : c_.vfmadd213ps(out, vector(in[1]), vector(in[2]));
    }
    uint8_t table = 0;
    for (unsigned row = 0; row < 8; ++row) {
      const unsigned differ = (row >> 2 ^ row >> (2 - first)) & 1;
      table |= (node.detail >> (row ^ (differ << 2 | differ << (2 - first))) & 1) << row;
    }
    c_.vpternlogd(out, vector(in[1]), vector(in[2]), table);
  }

  void emit_store(const Node& node, int reg) {
    if (node.kind == Kind::kStoreRow)
      return c_.vmovups(c_.ptr[kRows + 4 * word_of(node)], vector(reg));
    if (node.kind == Kind::kStoreOffsets) {
      c_.imul(eax, ecx, 32);
      return c_.vmovups(c_.ptr[site(node.detail) + offsetof(LoadSite, offsets) + rax], vector(reg));
    }
    if (node.kind == Kind::kStoreScalarRow) {
      // The chunk's other vectors still need the old value.
      if (new_scalars_.try_emplace(node.detail, slots_).second) slots_ += kChunks;
      find_chunk();
      return c_.vmovups(c_.ptr[rsp + rax * 8 + new_scalars_[node.detail] * kSlotBytes],
                        vector(reg));
    }
    if (wide()) return c_.kmovw(c_.ptr[mask_bits(node)], Opmask(reg));
    c_.vmovmskps(eax, vector(reg));
    c_.mov(c_.ptr[mask_bits(node)], al);
  }

  void commit_scalars() {
    for (unsigned chunk = 0; chunk < kChunks && !new_scalars_.empty(); ++chunk) {
      Xbyak::Label skip;
      c_.cmp(c_.qword[kFrame + offsetof(Frame, running) + 8 * chunk], 0);
      c_.je(skip, CodeGenerator::T_NEAR);
      for (const auto& [offset, number] : new_scalars_) {
        c_.vmovups(vector(0), slot(number + chunk));
        for (size_t word = 0; word < kScalarWords; word += width_)
          c_.vmovups(c_.ptr[kWords + 4 * (offset + chunk * kScalarWords + word)], vector(0));
      }
      c_.L(skip);
    }
  }

  CodeGenerator& c_;
  const Graph& graph_;
  const unsigned width_;
  std::vector<Value> values_;
  std::array<std::vector<NodeIndex>, 2> holders_;  // Of the vector and the mask registers.
  const Node* current_ = nullptr;
  int slots_ =
      kLoadSlots;  // Those are for a load, or for the vectors that are left after the pairs.
  std::vector<int> free_slots_;
  std::vector<int> dying_slots_;
  std::map<uint32_t, int> new_scalars_;  // By offset: the first of a slot for each chunk.
};

}  // namespace

std::optional<HostCode> emit(std::span<const Graph> graphs, unsigned width) {
  // A node takes at most four spills, three reloads and three instructions. Pages left over stay
  // untouched.
  size_t bytes = 0;
  for (const Graph& graph : graphs)
    bytes += 1024 * (1 + graph.loads) + 32 * graph.guards.size() + 4 * graph.literals.size() +
             160 * (graph.order.size() + graph.paired_order.size());
  const auto code =
      std::make_shared<CodeGenerator>(align_up(bytes, 4096u), Xbyak::DontSetProtectRWE);
  HostCode result{code};
  for (const Graph& graph : graphs) {
    const size_t start = Emitter(*code, graph, graph.on_whole_masks ? 8 : width).run();
    result.kernels.push_back(
        reinterpret_cast<Kernel>(const_cast<uint8_t*>(code->getCode()) + start));
  }
  if (!code->setProtectModeRE(false)) return std::nullopt;
  return result;
}

}  // namespace lockstep::emu::lanes::jit
