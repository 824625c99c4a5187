#include "compiler/gen/select/outputs.h"

#include <algorithm>

#include "compiler/gen/stage_io.h"
#include "support/bits.h"

namespace lockstep::compiler::gen {
namespace {

using isa::gen::ColorLayout;
using isa::gen::FragmentState;

constexpr unsigned kAlpha = 3;
constexpr unsigned kTargetWord = 2;  // Of a render target write's header.
constexpr unsigned kMaxUrbWords = 8;

}  // namespace

// The last message must come from the top 16 registers.
Operand Outputs::at_top(const Operand& payload, unsigned end_grf) {
  const uint32_t place = grf_place(end_grf) - payload.bytes;
  program[payload.value()].hint = place;
  return payload.fixed(place);
}

void Outputs::finish(mir::Instruction& send) {
  send.writes |= kGlobalOrder | kSharedOrder | kScratchOrder;
  if (send.fields<Fields>().end_of_thread) send.flags |= mir::Instruction::kBarrier;
}

Operand Outputs::output(unsigned location, unsigned component) {
  const Value value = outputs_[4 * location + component];
  return value ? v_.lanes(value, v_.all_channels()) : Operand::undefined(4 * v_.simd);
}

bool Outputs::has_output(unsigned location) const {
  const auto first = outputs_.begin() + 4 * location;
  return std::any_of(first, first + 4, [](Value value) { return bool(value); });
}

void Outputs::end_compute() {
  Fields fields = Fields::unmasked(8);
  fields.sfid = Sfid::kThreadSpawner;
  fields.descriptor = isa::gen::kEndComputeDescriptor;
  fields.end_of_thread = true;
  finish(emit_send(b, fields, {}, at_top(messages_.header_from(thread_header()), kStagingGrf)));
}

void Outputs::end_vertex() {
  namespace vue = isa::gen::vue;
  std::array<Value, 4 * vue::kMaxSlots> words{};
  for (unsigned index = 0; index < outputs_.size(); ++index) {
    if (outputs_[index]) words[vue_word(ir::Slot::at(index), v_.context)] = outputs_[index];
  }
  const auto is_set = [](Value value) { return bool(value); };
  // A thread must write something in order to end.
  const unsigned end =
      std::max<unsigned>(words.rend() - std::find_if(words.rbegin(), words.rend(), is_set),
                         4 * vue::kPositionSlot + 1);
  const Operand handles = v_.payload.input(
      Payload::Part::kFixed,
      shader.info.stage == isa::Stage::kEvaluation ? isa::gen::DomainState::kHandleRegister : 1,
      message_class(kGrfBytes));
  for (unsigned first = 0; first < end;) {
    if (first + 4 < end && std::none_of(&words[first], &words[first + 4], is_set)) {
      first += 4;
      continue;
    }
    const unsigned count = std::min(end - first, kMaxUrbWords);
    std::array<Operand, kMaxUrbWords> parts;
    for (unsigned n = 0; n < count; ++n) {
      // The chip reads the whole of the header, if any of it.
      const bool in_header = first + n < 4 * vue::kPositionSlot;
      const Value value = words[first + n];
      parts[n] = value || in_header ? v_.parameter(value, v_.all_channels())
                                    : Operand::undefined(kGrfBytes);
    }
    Fields fields = v_.all_channels();
    fields.sfid = Sfid::kUrb;
    fields.descriptor = encode(isa::gen::UrbMessage{.offset = static_cast<uint16_t>(first / 4)});
    first += count;
    fields.end_of_thread = first == end;
    const Operand data = b.collect(message_class(count * kGrfBytes), {parts.data(), count});
    if (!fields.end_of_thread) {
      finish(emit_send(b, fields, {}, handles, data, true));
      continue;
    }
    const Operand last_handles = at_top(messages_.header_from(handles), kStagingGrf - count);
    finish(emit_send(b, fields, {}, last_handles, at_top(data, kStagingGrf), true));
  }
}

// A message has the handles; then offsets and masks, if it says so; and then the data.
void Outputs::access_urb(Value at) {
  constexpr unsigned kMaskShift = 16;
  constexpr int64_t kMaxOffset = 2047;
  const ir::Values operands = shader.operands(at);
  const Fields channels = v_.all_channels();
  ir::SplitOffset slot = ir::split_offset(shader, operands[1]);
  if (slot.constant < 0 || slot.constant > kMaxOffset) slot = {operands[1], 0};
  const bool writes = shader[at].immediate == kUrbWrite;
  const isa::gen::UrbMessage message{writes, static_cast<uint16_t>(slot.constant), bool(slot.base),
                                     writes && shader.constant(operands[2]) != 0};
  std::vector parts{v_.lanes(operands[0], channels)};
  if (message.per_slot_offsets) parts.push_back(v_.lanes(slot.base, channels));
  if (message.channel_masks)
    parts.push_back(v_.compute(Opcode::kShl, channels, Type::kUD,
                               {v_.source(operands[2], Type::kUD), ud(kMaskShift)}));
  for (const Value word : operands.subspan(writes ? 3 : 2))
    parts.push_back(v_.lanes(word, channels));

  Fields fields = channels;
  fields.sfid = Sfid::kUrb;
  fields.descriptor = encode(message);
  const Operand payload = b.collect(message_class(parts.size() * kGrfBytes), parts);
  if (writes) return finish(emit_send(b, fields, {}, payload, {}, true));
  const unsigned count = shader[at].results;
  const Operand response = b.temp(message_class(count * kGrfBytes));
  emit_send(b, fields, response, payload, {}, true).reads |= kSharedOrder;
  Results results{response};
  if (count > 1) b.split(response, value_class(32, v_.simd), {results.data(), count});
  v_.bind_results(at, results, channels);
}

void Outputs::end_own_outputs() {
  Fields fields = v_.all_channels();
  const std::array parts{v_.lanes(outputs_[kLastHandle.index()], fields),
                         v_.lanes(outputs_[kLastWord.index()], fields)};
  fields.sfid = Sfid::kUrb;
  fields.descriptor = encode(isa::gen::UrbMessage{});
  fields.end_of_thread = true;
  finish(emit_send(b, fields, {},
                   at_top(b.collect(message_class(2 * kGrfBytes), parts), kStagingGrf), {}, true));
}

unsigned Outputs::render_target_count() const {
  unsigned count = kMaxColorAttachments;
  while (count > 1 && !v_.context.state.colors[count - 1]) --count;
  return count;
}

// Without it, a write uses the blend state of target 0.
Operand Outputs::render_target_header(unsigned target, bool has_alpha) {
  const Operand header = b.temp(message_class(2 * kGrfBytes));
  emit(b, Opcode::kMov, Fields::unmasked(8), ud(header.early_clobber()), {ud(thread_header())});
  emit(b, Opcode::kMov, Fields::unmasked(8), ud(header.slice(kGrfBytes, kGrfBytes).update()),
       {ud(v_.quads())});
  if (has_alpha) {
    emit(b, Opcode::kOr, kOneChannel, ud(header.slice(0, 4).update()),
         {element(thread_header(), Type::kUD, 0), ud(isa::gen::kHeaderHasAlpha)});
  }
  messages_.set_header_word(header, kTargetWord, Operand::constant(target));
  if (std::get<FragmentState>(v_.result.state).kills_pixels) {
    emit(b, Opcode::kMov, kOneChannel,
         typed(header.slice(kGrfBytes + kPixelMaskByte, 4).update(), Type::kUW),
         {flag_bits(kLiveFlag, v_.simd)});
  }
  return header;
}

// One header serves all the writes that need it.
void Outputs::write_render_target(unsigned target, bool last, Operand& header) {
  const auto& state = std::get<FragmentState>(v_.result.state);
  const bool dual_source = has_output(ir::kSecondColor);
  const bool has_alpha = target != 0 && v_.context.state.alpha_to_coverage;
  if (header.is_value()) {
    messages_.set_header_word(header, kTargetWord, Operand::constant(target));
  } else if (!v_.model.describes_render_target && (target != 0 || dual_source)) {
    header = render_target_header(target, has_alpha);
  }

  std::vector<Operand> parts;
  if (has_alpha) parts.push_back(output(0, kAlpha));
  if (state.computes_sample_mask) {
    const Operand words = b.temp(message_class(kGrfBytes));
    emit(b, Opcode::kMov, v_.all_channels(), typed(words, Type::kUW),
         {strided(v_.held(outputs_[4 * ir::kSampleMask]), Type::kUW, 2)});
    parts.push_back(words);
  }
  for (unsigned n = 0; n < 4; ++n) parts.push_back(output(target, n));
  for (unsigned n = 0; dual_source && n < 4; ++n) parts.push_back(output(ir::kSecondColor, n));
  if (state.computes_depth) parts.push_back(output(ir::kFragDepth, 0));
  if (state.computes_stencil) {
    const Operand stencils = b.temp(message_class(kGrfBytes));
    emit(b, Opcode::kMov, v_.all_channels(), typed(stencils, Type::kUB),
         {strided(v_.held(outputs_[4 * ir::kFragDepth + 1]), Type::kUB, 4)});
    parts.push_back(stencils);
  }
  unsigned bytes = 0;
  for (const Operand& part : parts) bytes += part.bytes;
  Operand data =
      b.collect(message_class(bytes, state.computes_sample_mask ? kGrfBytes : 4 * v_.simd), parts);

  Fields fields = v_.all_channels().where(state.kills_pixels ? flags_.live_pixels() : std::nullopt);
  fields.sfid = Sfid::kRenderCache;
  if (v_.model.describes_render_target)
    fields.extended_low =
        isa::gen::described_target(target) | (has_alpha ? isa::gen::kDescribedAlpha : 0);
  fields.end_of_thread = last;
  const ColorLayout layout = dual_source    ? ColorLayout::kDualSourceLow
                             : v_.simd == 8 ? ColorLayout::kSimd8
                                            : ColorLayout::kSimd16;
  fields.descriptor = encode(isa::gen::RenderTargetMessage{
      .surface = static_cast<uint8_t>(target), .layout = layout, .last = last});
  if (last) data = at_top(data, kStagingGrf);
  if (!header.is_value()) return finish(emit_send(b, fields, {}, data));
  finish(emit_send(b, fields, {}, last ? at_top(header, kStagingGrf - bytes / kGrfBytes) : header,
                   data, true));
}

void Outputs::end_fragment() {
  auto& state = std::get<FragmentState>(v_.result.state);
  state.computes_depth = bool(outputs_[4 * ir::kFragDepth]);
  state.computes_stencil = bool(outputs_[4 * ir::kFragDepth + 1]);
  state.computes_sample_mask = has_output(ir::kSampleMask);
  const auto is_written = [&](unsigned target) {
    return v_.context.state.colors[target] && has_output(target);
  };
  unsigned last = render_target_count() - 1;
  while (last > 0 && !is_written(last)) --last;
  Operand header;
  for (unsigned target = 0; target <= last; ++target) {
    if (is_written(target) || target == last) write_render_target(target, target == last, header);
  }
}

void Outputs::end_program() {
  if (shader.info.stage == isa::Stage::kCompute) end_compute();
  if (precedes_rasterizer(shader.info.stage))
    writes_own_outputs(shader.info, v_.context) ? end_own_outputs() : end_vertex();
  if (shader.info.stage == isa::Stage::kFragment) end_fragment();
}

void Outputs::reserve_render_targets() {
  v_.result.surfaces.insert(v_.result.surfaces.end(), render_target_count(),
                            {Surface::Kind::kRenderTarget});
}

}  // namespace lockstep::compiler::gen
