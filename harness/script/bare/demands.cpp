#include "harness/script/bare/demands.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <cmath>

#include "support/bits.h"

namespace lockstep::harness::script {
namespace {

using spirv::Instruction;
using spv::BuiltIn;
using spv::Op;
using enum Demand::Flag;

constexpr size_t kMostConstants = 24;
// An index that is a sum or a product leaves each input this share of the array.
constexpr uint32_t kPartsOfAnIndex = 4;
constexpr uint32_t kInDomain = kPositive | kRises;
constexpr uint32_t kSignFlags = kPositive | kRises | kFalls | kContested;

double number_of(uint64_t bits, const spirv::Type& type) {
  if (!type.is_float()) return static_cast<double>(sign_extend(bits, type.bits));
  if (type.bits == 64) return std::bit_cast<double>(bits);
  return type.bits == 32 ? bits_float(bits) : half_to_float(bits);
}

uint32_t reversed(uint32_t flags) {
  return (flags & ~(kRises | kFalls)) | ((flags & kRises) != 0 ? kFalls : 0U) |
         ((flags & kFalls) != 0 ? kRises : 0U);
}

// What a demand on a result means for one of its operands.
Demand pass_back(const Demand& result, Link link) {
  if (link == Link::kSame) return result;
  Demand operand{.largest = result.largest, .largest_part = result.largest_part};
  if (link == Link::kBound) return operand;
  if (link == Link::kStep) return {result.flags & kModerate, result.largest, result.largest_part};
  if (link == Link::kMagnitude) return {result.flags & kModerate};
  if (link == Link::kDirection) return {result.flags & kSignFlags};
  if (result.largest != Demand::kUnlimited)
    operand.largest_part = std::min(result.largest_part, result.largest / kPartsOfAnIndex);
  operand.largest = Demand::kUnlimited;
  operand.flags = result.flags & (kSignFlags | kModerate | kCount | kSize | kPitch | kGroupPitch);
  if (link == Link::kFactor && operand.has(kSize))
    operand.flags = (operand.flags & ~kSize) | kPitch;
  if (link == Link::kDivisor) return {reversed(result.flags & (kSignFlags | kModerate))};
  if (link == Link::kSubtrahend) operand.flags = reversed(result.flags & (kSignFlags | kModerate));
  if ((link == Link::kMinuend || link == Link::kSubtrahend) && operand.has(kPositive))
    operand.flags |= kContested;
  return operand;
}

// Calls `carry` with each edge, and again whenever the node that it reads has changed. `carry`
// returns whether it changed the edge's other node.
template <class Carry>
void propagate(const Flow& flow, Flow::Node Flow::Edge::* read, Flow::Node Flow::Edge::* written,
               Carry carry) {
  std::vector<std::vector<const Flow::Edge*>> readers(flow.node_count());
  std::vector<const Flow::Edge*> pending;
  for (const Flow::Edge& edge : flow.edges()) {
    readers[edge.*read].push_back(&edge);
    pending.push_back(&edge);
  }
  while (!pending.empty()) {
    const Flow::Edge& edge = *pending.back();
    pending.pop_back();
    if (carry(edge)) std::ranges::copy(readers[edge.*written], std::back_inserter(pending));
  }
}

}  // namespace

void Demand::merge(const Demand& other) {
  flags |= other.flags;
  largest = std::min(largest, other.largest);
  largest_part = std::min(largest_part, other.largest_part);
  for (const double value : other.equals) {
    if (equals.size() < kMostConstants) equals.insert(value);
  }
  for (const double value : other.thresholds) {
    if (thresholds.size() < kMostConstants) thresholds.insert(value);
  }
}

Demands::Demands(const spirv::Module& module) : module_(module), flow_(module) {
  for (const Flow::Edge& edge : flow_.edges()) {
    written_.insert(edge.to - edge.to % kLanes);
    if (edge.link != Link::kSame) demands_[edge.from].flags |= kUsed;
  }
  std::set<uint32_t> functions{module.entry_function()};
  for (const Instruction* in : module.reachable()) {
    if (in->op == Op::OpSelectionMerge) idle_labels_.insert((*in)[0]);
    if (in->op == Op::OpFunctionCall) functions.insert((*in)[0]);
  }
  for (const uint32_t function : functions) {
    for (const spirv::Block& block : module.function(function).blocks) {
      if (block.instructions[0].op == Op::OpBranch) idle_labels_.insert(block.label);
    }
  }
  trace_origins();
  for (const Instruction* in : module.reachable()) read(*in);
  read_indices();
  trace_demands();
}

void Demands::trace_origins() {
  for (const spirv::Variable& variable : module_.used_variables()) {
    const auto decoration = module_.decoration(variable.id, spv::Decoration::BuiltIn);
    if (!decoration) continue;
    const auto is = [&](std::initializer_list<BuiltIn> any) {
      return std::ranges::count(any, static_cast<BuiltIn>(*decoration)) != 0;
    };
    for (const Flow::Node node : flow_.nodes(variable.id)) {
      const bool is_depth = is({BuiltIn::FragCoord}) && node % kLanes >= 2;
      origins_[node] = {!is_depth && is({BuiltIn::GlobalInvocationId, BuiltIn::LocalInvocationId,
                                         BuiltIn::LocalInvocationIndex, BuiltIn::FragCoord,
                                         BuiltIn::VertexIndex}),
                        is({BuiltIn::WorkgroupId})};
    }
  }
  for (const Flow::Node counter : flow_.counters()) origins_[counter].counter = counter;
  std::set<Flow::Node> floats;
  for (const Instruction* in : module_.reachable()) {
    if (in->op == Op::OpAtomicIAdd || in->op == Op::OpAtomicIIncrement)
      origins_[flow_.node(in->id)].ticket = true;
    if (in->type == 0 || !flow_.is_float(in->id)) continue;
    for (const Flow::Node node : flow_.nodes(in->id)) floats.insert(node);
  }
  propagate(flow_, &Flow::Edge::from, &Flow::Edge::to, [&](const Flow::Edge& edge) {
    const auto from = origins_.find(edge.from);
    if (from == origins_.end() || edge.link == Link::kDivisor) return false;
    const bool is_shifted = edge.link <= Link::kTerm || edge.link == Link::kMinuend;
    if (!is_shifted && floats.contains(edge.to)) return false;
    Origin& to = origins_[edge.to];
    const Origin before = to;
    to.invocation |= from->second.invocation;
    to.ticket |= from->second.ticket;
    to.workgroup |= from->second.workgroup;
    if (edge.link == Link::kSame && !to.counter) to.counter = from->second.counter;
    return to != before;
  });
}

void Demands::trace_demands() {
  propagate(flow_, &Flow::Edge::to, &Flow::Edge::from, [&](const Flow::Edge& edge) {
    const auto result = demands_.find(edge.to);
    if (result == demands_.end()) return false;
    Demand& operand = demands_[edge.from];
    const Demand before = operand;
    operand.merge(pass_back(result->second, edge.link));
    return operand != before;
  });
}

Demands::Origin Demands::origin_of(uint32_t id) { return origins_[flow_.node(id)]; }

void Demands::ask(uint32_t id, uint32_t flags) {
  for (const Flow::Node node : flow_.nodes(id)) demands_[node].flags |= flags | kUsed;
}

void Demands::compare(uint32_t value, uint32_t other, bool for_equality) {
  decides_ = true;
  ask(value, 0);
  const std::vector<Flow::Node> nodes = flow_.nodes(value);
  if (const std::vector<uint64_t>* bits = module_.constant(other)) {
    for (size_t lane = 0; lane < nodes.size(); ++lane) {
      const double number =
          number_of((*bits)[lane % bits->size()], module_.scalar_type(flow_.type_of(other)));
      Demand& demand = demands_[nodes[lane]];
      if (std::isfinite(number)) (for_equality ? demand.equals : demand.thresholds).insert(number);
    }
    return;
  }
  const Origin theirs = origin_of(other);
  const Origin ours = origin_of(value);
  if (theirs.ticket && !ours.ticket && !for_equality) {
    ask(value, kCapacity);
  } else if (theirs.is_numbered() && !ours.is_numbered() && !ours.counter && !for_equality) {
    ask(value, kSize);
  } else if (theirs.counter && !ours.counter) {
    ask(value, kCount | kModerate);
    flow_.add({nodes[0], *theirs.counter, Link::kBound});
  }
}

void Demands::multiply(uint32_t value, uint32_t other) {
  const Origin theirs = origin_of(other);
  if (!theirs.is_numbered() || origin_of(value).is_numbered()) return;
  ask(value, theirs.invocation ? kPitch : kGroupPitch);
  has_pitch_ |= module_.constant(value) == nullptr || module_.constant_word(value) > kLanes;
}

void Demands::read(const Instruction& in) {
  ops_.insert(in.op);
  const auto is_between = [&](Op first, Op last) { return in.op >= first && in.op <= last; };
  if (is_between(Op::OpIEqual, Op::OpFUnordGreaterThanEqual)) {
    const bool for_equality =
        in.op <= Op::OpINotEqual || is_between(Op::OpFOrdEqual, Op::OpFUnordNotEqual);
    compare(in[0], in[1], for_equality);
    return compare(in[1], in[0], for_equality);
  }
  if (is_between(Op::OpUDiv, Op::OpFMod)) {
    ask(in[1], kInDomain);
    if (in.op == Op::OpSRem || in.op == Op::OpSMod) ask(in[0], kInDomain);
    if (!flow_.is_float(in.id)) return multiply(in[1], in[0]);
    if (origin_of(in[0]).is_numbered() && in.op == Op::OpFDiv) ask(in[1], kSize);
    return;
  }
  if (is_between(Op::OpShiftRightLogical, Op::OpShiftLeftLogical)) {
    ask(in[1], kModerate);
    return ask(in[0], kBits);
  }
  if (is_between(Op::OpImageSampleImplicitLod, Op::OpImageQuerySamples)) return read_image(in);
  switch (in.op) {
    case Op::OpSwitch: return read_switch(in);
    case Op::OpIMul: multiply(in[0], in[1]); return multiply(in[1], in[0]);
    case Op::OpConvertFToU: ask(in[0], kInDomain); [[fallthrough]];
    case Op::OpConvertFToS: return ask(in[0], kModerate);
    case Op::OpBitcast:
      if (!flow_.is_float(in[0]) && flow_.is_float(in.id)) ask(in[0], kBits | kFloatBits);
      return;
    case Op::OpBitFieldSExtract:
    case Op::OpBitFieldUExtract:
      ask(in[1], kModerate);
      ask(in[2], kModerate);
      return ask(in[0], kBits);
    case Op::OpBitwiseAnd:
    case Op::OpBitwiseXor: ask(in[1], kBits); [[fallthrough]];
    case Op::OpBitCount:
    case Op::OpBitReverse: return ask(in[0], kBits);
    case Op::OpVectorExtractDynamic:
      ask(in[1], kIndex | kModerate | kInDomain);
      return demands_[flow_.node(in[1])].merge(
          {.largest = module_.type(flow_.type_of(in[0])).count - 1});
    case Op::OpAccessChain:
    case Op::OpInBoundsAccessChain: chains_[in.id] = &in; return;
    case Op::OpImageTexelPointer: return ask(in[1], kInDomain | kModerate);
    case Op::OpStore:
      if (module_.type(flow_.type_of(in[0])).storage != spv::StorageClass::Function &&
          module_.type(flow_.type_of(in[0])).storage != spv::StorageClass::Private)
        ask(in[1], 0);
      for (auto chain = chains_.find(in[0]); chain != chains_.end();
           chain = chains_.find((*chain->second)[0])) {
        if (module_.type(chain->second->type).storage == spv::StorageClass::Function) return;
        for (const uint32_t index : chain->second->operands.subspan(1)) ask(index, kScatters);
      }
      return;
    case Op::OpArrayLength:
      lengths_.emplace(flow_.member_cell(module_.type(flow_.type_of(in[0])).element, in[1]), in.id);
      return;
    case Op::OpExtInst:
      if (module_.is_glsl_set(in[0])) read_glsl(in);
      return;
    default: return;
  }
}

void Demands::read_switch(const Instruction& in) {
  if (in.operands.size() <= 2) return;
  decides_ = true;
  ask(in[0], idle_labels_.contains(in[1]) ? kEnumerated : 0U);
  const size_t words = divide_up(module_.type(flow_.type_of(in[0])).bits, 32);
  for (size_t i = 2; i < in.operands.size(); i += words + 1)
    demands_[flow_.node(in[0])].equals.insert(static_cast<int32_t>(in[i]));
}

void Demands::read_image(const Instruction& in) {
  constexpr size_t kFirstImageOperand = 3;
  if (in.op < Op::OpImage) ask(in[1], 0);
  switch (in.op) {
    case Op::OpImageSampleDrefImplicitLod:
    case Op::OpImageSampleDrefExplicitLod:
    case Op::OpImageSampleProjDrefImplicitLod:
    case Op::OpImageSampleProjDrefExplicitLod:
    case Op::OpImageDrefGather:
      decides_ = true;
      ask(in[2], kPositive | kModerate);
      return ask(in[0], kCompares);
    case Op::OpImageSampleExplicitLod:
      if (module_.constant(in[kFirstImageOperand]) == nullptr) ask(in[0], kPicksLevel);
      return;
    case Op::OpImageFetch:
    case Op::OpImageRead:
    case Op::OpImageWrite:
      if (in.op == Op::OpImageFetch && in.operands.size() > kFirstImageOperand)
        demands_[flow_.node(in[kFirstImageOperand])].largest = 0;
      return ask(in[1], kInDomain | kModerate);
    case Op::OpImageQuerySizeLod: demands_[flow_.node(in[1])].largest = 0; [[fallthrough]];
    case Op::OpImageQuerySize: return ask(in[0], kMeasured);
    default: return;
  }
}

void Demands::read_glsl(const Instruction& in) {
  const std::span<const uint32_t> operands = in.ids();
  const auto order = [&](uint32_t low, uint32_t high) {
    ask(low, kPositive | kContested | kFalls);
    ask(high, kPositive | kContested | kRises);
  };
  const auto are_constant = [&](uint32_t one, uint32_t other) {
    return module_.constant(one) != nullptr && module_.constant(other) != nullptr;
  };
  const uint32_t function = in[1];
  decides_ |= function == GLSLstd450Pow ||
              (function >= GLSLstd450RoundEven && function <= GLSLstd450Ceil) ||
              (function >= GLSLstd450FMin && function <= GLSLstd450SmoothStep) ||
              function >= GLSLstd450NMin;
  if (function >= GLSLstd450Sin && function <= GLSLstd450Exp2) {
    for (const uint32_t operand : operands) ask(operand, kModerate);
  }
  switch (function) {
    case GLSLstd450Pow:
    case GLSLstd450Log:
    case GLSLstd450Log2:
    case GLSLstd450Sqrt:
    case GLSLstd450InverseSqrt:
      for (const uint32_t operand : operands) ask(operand, kInDomain);
      return;
    case GLSLstd450Asin:
    case GLSLstd450Acos:
    case GLSLstd450Atanh: return ask(operands[0], kPositive | kFalls | kContested);
    case GLSLstd450Step:
    case GLSLstd450UMin:
    case GLSLstd450SMin:
      compare(operands[0], operands[1], false);
      return compare(operands[1], operands[0], false);
    case GLSLstd450UClamp:
    case GLSLstd450SClamp: return compare(operands[2], operands[0], false);
    case GLSLstd450FClamp:
    case GLSLstd450NClamp:
      if (!are_constant(operands[1], operands[2])) order(operands[1], operands[2]);
      return;
    case GLSLstd450SmoothStep:
      if (!are_constant(operands[0], operands[1])) order(operands[0], operands[1]);
      return;
    case GLSLstd450FMix: return ask(operands[2], kPositive | kModerate);
    case GLSLstd450UnpackHalf2x16: return ask(operands[0], kBits | kFloatBits);
    default:
      if (function >= GLSLstd450UnpackSnorm2x16 && function <= GLSLstd450FindUMsb)
        ask(operands[0], kBits);
  }
}

void Demands::read_indices() {
  for (const Flow::Index& index : flow_.indices()) {
    ask(index.value, kIndex | kModerate | kInDomain);
    uint32_t count = index.count;
    if (count == 0 && lengths_.contains(index.cell)) count = kShortArray;
    // An array that invocations index by their numbers cannot be a short one.
    if (index.count == 0 && origin_of(index.value).is_numbered()) {
      for (auto [length, end] = lengths_.equal_range(index.cell); length != end; ++length)
        ask(length->second, kPitch);
    } else if (count != 0) {
      demands_[flow_.node(index.value)].merge({.largest = count - 1});
    } else if (index.cell < Flow::kFirstMemberCell) {
      demands_[flow_.node(index.value)].merge({.largest = kShortArray - 1});
    }
  }
}

bool Demands::has_cases() const {
  return std::ranges::any_of(demands_,
                             [](const auto& each) { return each.second.equals.size() > 2; });
}

const Demand& Demands::of(uint32_t cell, uint32_t lane) { return demands_[flow_.node(cell, lane)]; }

Demand Demands::of_all_lanes(uint32_t cell) {
  Demand all;
  for (uint32_t lane = 0; lane < kLanes; ++lane) all.merge(of(cell, lane));
  return all;
}

Demand Demands::of_length(uint32_t cell) {
  Demand all;
  for (auto [length, end] = lengths_.equal_range(cell); length != end; ++length)
    all.merge(of(length->second, 0));
  return all;
}

// An array, a matrix or a block goes on over the locations after its own.
const Demand& Demands::of_input(uint32_t location, uint32_t component) {
  std::optional<std::array<uint32_t, 3>> nearest;  // A location, a component and a variable.
  for (const spirv::Variable& variable : module_.used_variables()) {
    const auto first = module_.decoration(variable.id, spv::Decoration::Location);
    if (variable.storage != spv::StorageClass::Input || !first) continue;
    const std::array place{*first,
                           module_.decoration(variable.id, spv::Decoration::Component).value_or(0),
                           variable.id};
    if (place <= std::array{location, component, ~uint32_t{0}} && (!nearest || place > *nearest))
      nearest = place;
  }
  if (!nearest) return of(0, 0);
  auto [first, first_component, cell] = *nearest;
  const uint32_t type = module_.type(module_.type_of(cell)).element;
  if (location - first < module_.type(type).members.size())
    cell = member_cell(type, location - first);
  return of(cell, component - first_component);
}

const Demand& Demands::of_built_in(BuiltIn built_in, uint32_t lane) {
  for (const spirv::Variable& variable : module_.used_variables()) {
    if (module_.decoration(variable.id, spv::Decoration::BuiltIn) ==
        static_cast<uint32_t>(built_in))
      return of(variable.id, lane);
  }
  return of(0, 0);
}

}  // namespace lockstep::harness::script
