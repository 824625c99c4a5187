#include "harness/script/bare/flow.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>

namespace lockstep::harness::script {
namespace {

using spirv::Instruction;
using spv::Op;

constexpr size_t kLongestCounterCycle = 32;

bool is_between(Op op, Op first, Op last) { return op >= first && op <= last; }

}  // namespace

Flow::Flow(const spirv::Module& module) : module_(module) {
  for (const Instruction* in : module.reachable()) {
    if (in->type != 0) types_[in->id] = in->type;
    if (in->op != Op::OpFunctionCall) continue;
    for (const Instruction& parameter : module.function((*in)[0]).parameters)
      types_[parameter.id] = parameter.type;
  }
  for (const Instruction* in : module.reachable()) {
    if (!read_memory(*in) && !read_composite(*in)) read_arithmetic(*in);
  }
  find_counters();
}

Flow::Node Flow::node(uint32_t id, uint32_t lane) {
  return slots_.try_emplace(id, slots_.size()).first->second * kLanes + lane % kLanes;
}

uint32_t Flow::member_cell(uint32_t structure, uint32_t member) {
  return member_cells_.try_emplace({structure, member}, kFirstMemberCell + member_cells_.size())
      .first->second;
}

uint32_t Flow::type_of(uint32_t id) const {
  const auto found = types_.find(id);
  return found != types_.end() ? found->second : module_.type_of(id);
}

// An image has the lanes of its texels, and a matrix those of a column.
uint32_t Flow::lanes_of(uint32_t id) const {
  const spirv::Type& type = module_.type(id);
  if (type.op == Op::OpTypeVector) return std::min(type.count, kLanes);
  if (type.op == Op::OpTypeImage) return kLanes;
  return type.element != 0 ? lanes_of(type.element) : 1;
}

std::vector<Flow::Node> Flow::nodes(Place place, uint32_t type) {
  if (place.lane) return {node(place.cell, *place.lane)};
  std::vector<Node> all(lanes_of(type));
  for (uint32_t lane = 0; lane < all.size(); ++lane) all[lane] = node(place.cell, lane);
  return all;
}

std::vector<Flow::Node> Flow::nodes(uint32_t id) {
  const auto found = places_.find(id);
  return nodes(found != places_.end() ? found->second : Place{id}, type_of(id));
}

void Flow::link(const std::vector<Node>& from, const std::vector<Node>& to, Link how) {
  for (size_t i = 0; i < to.size(); ++i) {
    for (size_t k = 0; k < from.size(); ++k) {
      if (from.size() != to.size() || k == i) edges_.push_back({from[k], to[i], how});
    }
  }
}

// Steps into one part of `type`, which becomes that part's.
Flow::Place Flow::descend(Place place, uint32_t& type, std::optional<uint32_t> index) {
  const spirv::Type& whole = module_.type(type);
  if (whole.op == Op::OpTypeStruct) {
    place = {member_cell(type, index.value_or(0))};
    type = whole.members.at(index.value_or(0));
    return place;
  }
  if (whole.op == Op::OpTypeVector) place.lane = index.value_or(0);
  type = whole.element;
  return place;
}

Flow::Place Flow::part_of(uint32_t value, uint32_t& type, std::span<const uint32_t> indices) {
  Place place{value};
  for (const uint32_t index : indices) place = descend(place, type, index);
  return place;
}

void Flow::link_members(uint32_t from_type, uint32_t to_type) {
  const spirv::Type& from = module_.type(from_type);
  const spirv::Type& to = module_.type(to_type);
  if (from.is_array()) link_members(from.element, to.element);
  for (uint32_t i = 0; i < from.members.size(); ++i) {
    link(nodes({member_cell(from_type, i)}, from.members[i]),
         nodes({member_cell(to_type, i)}, to.members[i]), Link::kSame);
    link_members(from.members[i], to.members[i]);
  }
}

void Flow::read_call(const Instruction& in) {
  const spirv::Function& callee = module_.function(in[0]);
  for (size_t i = 0; i < callee.parameters.size(); ++i) {
    const Instruction& parameter = callee.parameters[i];
    link(in[i + 1], parameter.id, Link::kSame);
    if (module_.type(parameter.type).op == Op::OpTypePointer)
      link(parameter.id, in[i + 1], Link::kSame);
  }
  for (const spirv::Block& block : callee.blocks) {
    const Instruction& last = block.instructions.back();
    if (last.op == Op::OpReturnValue) link(last[0], in.id, Link::kSame);
  }
}

bool Flow::read_memory(const Instruction& in) {
  switch (in.op) {
    case Op::OpAccessChain:
    case Op::OpInBoundsAccessChain: {
      Place place = places_.contains(in[0]) ? places_[in[0]] : Place{in[0]};
      uint32_t type = module_.type(type_of(in[0])).element;
      for (const uint32_t index : in.operands.subspan(1)) {
        const bool is_constant = module_.constant(index) != nullptr;
        if (!is_constant) indices_.push_back({index, place.cell, module_.type(type).count});
        place = descend(place, type,
                        is_constant ? std::optional(module_.constant_word(index)) : std::nullopt);
      }
      places_[in.id] = place;
      return true;
    }
    case Op::OpStore:
    case Op::OpCopyMemory: link(in[1], in[0], Link::kSame); return true;
    case Op::OpFunctionCall: read_call(in); return true;
    case Op::OpSampledImage: link(in[1], in.id, Link::kSame); [[fallthrough]];
    case Op::OpLoad:
    case Op::OpCopyObject: link(in[0], in.id, Link::kSame); return true;
    default:
      if (is_between(in.op, Op::OpAtomicLoad, Op::OpAtomicXor) && in.id != 0) {
        link(in[0], in.id, Link::kTerm);
        return true;
      }
      if (!is_between(in.op, Op::OpImageSampleImplicitLod, Op::OpImage) || in.id == 0) return false;
      link(in[0], in.id, Link::kSame);
      return true;
  }
}

bool Flow::read_composite(const Instruction& in) {
  switch (in.op) {
    case Op::OpCompositeExtract: {
      uint32_t type = type_of(in[0]);
      const Place part = part_of(in[0], type, in.operands.subspan(1));
      link(nodes(part, type), nodes(in.id), Link::kSame);
      return true;
    }
    case Op::OpCompositeInsert: {
      uint32_t type = in.type;
      const Place part = part_of(in.id, type, in.operands.subspan(2));
      link(nodes(in[0]), nodes(part, type), Link::kSame);
      link(in[1], in.id, Link::kSame);
      return true;
    }
    case Op::OpCompositeConstruct: {
      const Op kind = module_.type(in.type).op;
      uint32_t lane = 0;
      for (uint32_t i = 0; i < in.operands.size(); ++i) {
        if (kind == Op::OpTypeVector) {
          for (const Node from : nodes(in[i])) add({from, node(in.id, lane++), Link::kSame});
          continue;
        }
        const uint32_t cell = kind == Op::OpTypeStruct ? member_cell(in.type, i) : in.id;
        link(nodes(in[i]), nodes({cell}, type_of(in[i])), Link::kSame);
      }
      return true;
    }
    case Op::OpVectorShuffle: {
      std::vector<Node> both = nodes(in[0]);
      std::ranges::copy(nodes(in[1]), std::back_inserter(both));
      for (uint32_t lane = 0; lane + 2 < in.operands.size(); ++lane) {
        if (in[lane + 2] < both.size()) add({both[in[lane + 2]], node(in.id, lane), Link::kSame});
      }
      return true;
    }
    case Op::OpCopyLogical: link_members(type_of(in[0]), in.type); [[fallthrough]];
    case Op::OpVectorExtractDynamic: link(in[0], in.id, Link::kSame); return true;
    case Op::OpSelect:
      for (const uint32_t chosen : in.operands.subspan(1)) link(chosen, in.id, Link::kSame);
      return true;
    case Op::OpPhi:
      for (size_t i = 0; i < in.operands.size(); i += 2) link(in[i], in.id, Link::kSame);
      return true;
    default: return false;
  }
}

void Flow::read_arithmetic(const Instruction& in) {
  const auto links = [&](std::initializer_list<Link> how) {
    size_t operand = 0;
    for (const Link each : how) link(in[operand++], in.id, each);
  };
  // A float that is only scaled by a constant is still a coordinate, if it was one.
  const auto factor = [&] {
    const bool is_scaled = module_.constant(in[0]) != nullptr || module_.constant(in[1]) != nullptr;
    return is_scaled && is_float(in.id) ? Link::kTerm : Link::kFactor;
  };
  if (is_between(in.op, Op::OpConvertFToU, Op::OpQuantizeToF16)) return links({Link::kSame});
  if (is_between(in.op, Op::OpUMod, Op::OpFMod)) return links({Link::kMagnitude});
  if (is_between(in.op, Op::OpShiftRightLogical, Op::OpShiftLeftLogical))
    return links({Link::kFactor});
  switch (in.op) {
    case Op::OpBitcast:
      if (is_float(in[0]) == is_float(in.id)) links({Link::kSame});
      return;
    case Op::OpTranspose: return links({Link::kSame});
    case Op::OpIAdd:
    case Op::OpFAdd:
    case Op::OpBitwiseOr: return links({Link::kTerm, Link::kTerm});
    case Op::OpISub:
    case Op::OpFSub: return links({Link::kMinuend, Link::kSubtrahend});
    case Op::OpSNegate:
    case Op::OpFNegate: return links({Link::kSubtrahend});
    case Op::OpUDiv:
    case Op::OpSDiv: return links({Link::kTerm, Link::kDivisor});
    case Op::OpFDiv: return links({factor(), Link::kDivisor});
    case Op::OpBitwiseAnd:
    case Op::OpBitwiseXor: return links({Link::kMagnitude, Link::kMagnitude});
    case Op::OpBitFieldSExtract:
    case Op::OpBitFieldUExtract: return links({Link::kMagnitude});
    case Op::OpExtInst:
      if (module_.is_glsl_set(in[0])) read_glsl(in);
      return;
    default:
      if (in.op != Op::OpIMul && in.op != Op::OpFMul &&
          !is_between(in.op, Op::OpVectorTimesScalar, Op::OpDot))
        return;
      return in[0] == in[1] ? links({Link::kMagnitude}) : links({factor(), factor()});
  }
}

void Flow::read_glsl(const Instruction& in) {
  const auto link_all = [&](Link how) {
    for (const uint32_t operand : in.ids()) link(operand, in.id, how);
  };
  switch (in[1]) {
    case GLSLstd450Round:
    case GLSLstd450RoundEven:
    case GLSLstd450Trunc:
    case GLSLstd450Floor:
    case GLSLstd450Ceil: return link_all(Link::kSame);
    case GLSLstd450Radians:
    case GLSLstd450Degrees:
    case GLSLstd450FMin:
    case GLSLstd450NMin:
    case GLSLstd450FMix:
    case GLSLstd450Fma:
    case GLSLstd450Cross:
    case GLSLstd450Reflect:
    case GLSLstd450Refract:
    case GLSLstd450Determinant:
    case GLSLstd450MatrixInverse: return link_all(Link::kFactor);
    case GLSLstd450Normalize: return link_all(Link::kDirection);
    case GLSLstd450FAbs:
    case GLSLstd450SAbs:
    case GLSLstd450Sqrt:
    case GLSLstd450Length:
    case GLSLstd450Distance:
    case GLSLstd450FMax:
    case GLSLstd450NMax:
    case GLSLstd450UMin:
    case GLSLstd450SMin:
    case GLSLstd450UClamp:
    case GLSLstd450SClamp: return link_all(Link::kMagnitude);
    case GLSLstd450UMax:
    case GLSLstd450SMax: return link_all(Link::kTerm);
    default: return;
  }
}

void Flow::find_counters() {
  std::vector<std::vector<Node>> copied_from(node_count());
  for (const Edge& edge : edges_) {
    if (edge.link == Link::kSame) copied_from[edge.to].push_back(edge.from);
  }
  for (Edge& edge : edges_) {
    if (edge.link != Link::kTerm && edge.link != Link::kMinuend) continue;
    std::vector<Node> copies{edge.from};
    for (size_t i = 0; i < copies.size() && i < kLongestCounterCycle; ++i) {
      for (const Node source : copied_from[copies[i]]) {
        if (copies.size() < kLongestCounterCycle && std::ranges::count(copies, source) == 0)
          copies.push_back(source);
      }
    }
    if (std::ranges::count(copies, edge.to) == 0) continue;
    edge.link = Link::kStep;
    counters_.push_back(edge.to);
  }
}

}  // namespace lockstep::harness::script
