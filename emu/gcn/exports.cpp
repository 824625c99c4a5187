// Interpolation and exports.
#include "emu/gcn/stages.h"
#include "support/error.h"

namespace lockstep::emu::gcn {
namespace {

namespace output = lanes::output;
using lanes::Coefficient;

// Absent for a difference that is zero.
Value parameter(Wave& w, const PsAttribute& attribute, unsigned channel, Coefficient coefficient) {
  const bool first = coefficient == Coefficient::kFirst;
  if (attribute.pt_sprite_tex && channel < 2)
    return w.b.varying(kPointCoordinateWord + channel, coefficient);
  if (attribute.pt_sprite_tex) return first ? w.b.constant_float(channel == 3 ? 1 : 0) : Value();
  if (attribute.offset >= PsAttribute::kUseDefault) {
    const bool one = (attribute.default_val >> (channel == 3 ? 0 : 1) & 1) != 0;
    return first ? w.b.constant_float(one ? 1 : 0) : Value();
  }
  if (attribute.flat_shade && !first) return {};
  return w.b.varying(4 * attribute.offset + channel, coefficient);
}

class Export {
 public:
  Export(Wave& wave, const Instruction& instruction) : w(wave), in_(instruction) {}

  void vertex(const VertexState& state) {
    if (state.merged) invalid("HS and GS have no exports");
    if ((!is_position(in_.imm) && in_.imm < kExportParam0) || in_.has(kCompr))
      invalid("a vertex shader exports 32-bit positions and parameters");
    if (in_.imm >= kExportParam0) {
      const unsigned index = in_.imm - kExportParam0;
      if (index >= state.export_count)
        invalid("VS_EXPORT_COUNT allows {} parameters", state.export_count);
      return each_channel(
          [&](unsigned channel, Value value) { put(output::varying(4 * index + channel), value); });
    }
    // The vectors that are enabled are numbered without gaps.
    unsigned index = in_.imm - kExportPos0;
    if (index-- == 0)
      return each_channel(
          [&](unsigned channel, Value value) { put(output::position(channel), value); });
    const bool has_misc =
        state.use_point_size || state.use_render_target_index || state.use_viewport_index;
    if (has_misc && index-- == 0) return miscellaneous(state);
    for (const unsigned first : {0, 4}) {
      const bool enabled = ((state.clip_dist_ena | state.cull_dist_ena) >> first & 0xf) != 0;
      if (enabled && index-- == 0) return distances(state, first);
    }
    invalid("PA_CL_VS_OUT_CNTL does not enable this position export");
  }

  void fragment(const FragmentState& state) {
    const bool is_dual = in_.imm == kExportDualSource0 || in_.imm == kExportDualSource0 + 1;
    if (is_dual) dual_source(state);
    if (in_.imm > kExportNull && !is_dual) invalid("a fragment shader exports colours and depth");
    if (in_.imm == kExportMrtZ) depth(state);
    if (in_.imm < kExportMrtZ) color(state);
    // With no export memory the chip ignores EXEC, and every pixel survives.
    const bool has_memory = state.col_format != decltype(state.col_format){} ||
                            state.z_export_enable || state.stencil_export_enable ||
                            state.mask_export_enable;
    if (w.model.has_export_flags ? in_.has(kValidMask) && has_memory : in_.has(kDone))
      w.b.write(w.b.coverage(), w.b.both(w.b.coverage(), w.exec()), w.b.all());
  }

 private:
  bool enabled(unsigned channel) const { return (in_.select >> channel & 1) != 0; }
  void put(unsigned word, Value value) { w.b.write(w.b.output(word), value, w.exec()); }

  template <class Visit>
  void each_channel(Visit visit) {
    for_each_bit(in_.select, [&](unsigned channel) { visit(channel, w.read(in_.src[channel])); });
  }

  void miscellaneous(const VertexState& state) {
    if (state.use_point_size && enabled(0)) put(output::kPointSize, w.read(in_.src[0]));
    if (!enabled(2)) return;
    if (state.use_render_target_index) put(output::kLayer, w.field(w.read(in_.src[2]), 0, 11));
    if (state.use_viewport_index) put(output::kViewport, w.field(w.read(in_.src[2]), 16, 4));
  }

  void distances(const VertexState& state, unsigned first) {
    const unsigned clip = state.clip_dist_ena;
    const unsigned cull = state.cull_dist_ena & ~clip;
    each_channel([&](unsigned channel, Value value) {
      const unsigned bit = 1u << (first + channel);
      if ((clip & bit) != 0) put(output::distance(std::popcount(clip & (bit - 1))), value);
      if ((cull & bit) != 0)
        put(output::distance(std::popcount(clip) + std::popcount(cull & (bit - 1))), value);
    });
  }

  // The channels of a packed export are enabled in pairs: with `compr` by two bits, otherwise by
  // one.
  unsigned sent_channels(bool packed) const {
    if (!packed) return in_.select;
    return (src_dwords(in_, 0) != 0 ? 0x3 : 0) | (src_dwords(in_, 1) != 0 ? 0xc : 0);
  }

  // Without depth, stencil and the sample mask may share a compressed export.
  void depth(const FragmentState& state) {
    const bool packed = w.model.has_export_flags ? in_.has(kCompr) : state.packs_depth_export;
    const unsigned sent = sent_channels(packed);
    const auto enabled = [&](unsigned channel) { return (sent >> channel & 1) != 0; };
    if (state.z_export_enable && enabled(0) && !packed) put(output::kDepth, w.read(in_.src[0]));
    if (state.stencil_export_enable && enabled(1)) {
      put(output::kStencil, packed ? w.field(w.read(in_.src[0]), 16, 8) : w.read(in_.src[1]));
    }
    if (state.mask_export_enable && enabled(2))
      put(output::kSampleMask, w.read(in_.src[packed ? 1 : 2]));
  }

  Value unpack(ExportFormat format, unsigned channel) {
    lanes::Builder& b = w.b;
    const bool is_signed = format == ExportFormat::kSnorm16 || format == ExportFormat::kSint16;
    const Value bits = w.field(w.read(in_.src[channel / 2]), channel % 2 * 16, 16, is_signed);
    if (format == ExportFormat::kFp16) return b.op(Op::kHalfToF, bits);
    if (format == ExportFormat::kUint16 || format == ExportFormat::kSint16) return bits;
    const Value value = b.op(Op::kFDiv, b.op(Op::kSToF, bits),
                             b.constant_float(is_signed ? INT16_MAX : UINT16_MAX));
    return is_signed ? b.op(Op::kFMax, value, b.constant_float(-1)) : value;
  }

  std::optional<unsigned> color_target(const FragmentState& state, int index) const {
    for (unsigned target = 0; target < output::kMaxColorTargets; ++target) {
      if (extract_bits(state.cb_shader_mask, 4 * target, 4) != 0 && index-- == 0) return target;
    }
    return std::nullopt;
  }

  template <class Visit>
  void each_color_channel(ExportFormat format, Visit visit) {
    const bool packed = format >= ExportFormat::kFp16 && format <= ExportFormat::kSint16;
    if (w.model.has_export_flags && packed != in_.has(kCompr))
      invalid("SPI_SHADER_COL_FORMAT and the export disagree on compr");
    // Without those flags, the alpha of 32_AR comes right behind red.
    const bool moves_alpha = format == ExportFormat::k32AR && !w.model.has_export_flags;
    const unsigned carried = format == ExportFormat::k32R                   ? 0x1
                             : format == ExportFormat::k32GR || moves_alpha ? 0x3
                             : format == ExportFormat::k32AR                ? 0x9
                                                                            : 0xf;
    for_each_bit(sent_channels(packed) & carried, [&](unsigned channel) {
      visit(moves_alpha ? 3 * channel : channel,
            packed ? unpack(format, channel) : w.read(in_.src[channel]));
    });
  }

  void color(const FragmentState& state) {
    const ExportFormat format = state.col_format[in_.imm];
    const std::optional<unsigned> target = color_target(state, in_.imm);
    if (format == ExportFormat::kZero || !target) return;
    each_color_channel(format, [&](unsigned channel, Value value) {
      put(output::color(*target, channel), value);
    });
  }

  // The first export is for the even pixels, and the second for the odd ones. Each has the first
  // source in its even lanes, and the second in its odd ones.
  void dual_source(const FragmentState& state) {
    constexpr uint64_t kEven = 0x5555555555555555;
    const Mask pixels =
        w.b.both(w.exec(), w.b.mask_constant(in_.imm == kExportDualSource0 ? kEven : ~kEven));
    each_color_channel(state.col_format[0], [&](unsigned channel, Value value) {
      for (const unsigned source : {0, 1}) {
        w.b.write(w.b.output(output::color(source, channel)),
                  w.b.permute(value, [=](unsigned lane) { return (lane & ~1u) + source; }), pixels);
      }
    });
  }

  Wave& w;
  const Instruction& in_;
};

}  // namespace

void translate_interpolation(Wave& w, const Instruction& instruction, const StageState& state) {
  const auto* fragment = std::get_if<FragmentState>(&state);
  if (fragment == nullptr) invalid("only a fragment shader has attributes to interpolate");
  const bool modified = (instruction.neg | instruction.abs) != 0 || instruction.has(kClamp) ||
                        instruction.omod != Omod::kNone;
  const bool loads = instruction.opcode == Opcode::lds_param_load;
  if ((info(instruction).encoding != Encoding::kVintrp && !loads) || modified) not_emulated();
  const unsigned index = instruction.imm / 4;
  if (index >= std::min<unsigned>(fragment->num_interp, kMaxParams)) {
    invalid("NUM_INTERP allows {} attributes", fragment->num_interp);
  }
  const auto read = [&](Coefficient coefficient) {
    return parameter(w, fragment->attributes[index], instruction.imm % 4, coefficient);
  };
  if (loads) {
    // A quad with any lane enabled gets P0, P10 and P20 in its first three lanes.
    Value spread = w.constant(0);
    for (const Coefficient coefficient :
         {Coefficient::kFirst, Coefficient::kDeltaI, Coefficient::kDeltaJ}) {
      const Mask place =
          w.b.mask_constant(uint64_t{0x1111111111111111} << static_cast<unsigned>(coefficient));
      if (const Value value = read(coefficient)) spread = w.b.select(place, value, spread);
    }
    return w.write(instruction.dst, spread, w.b.any(w.exec(), 4));
  }
  Value result;
  if (instruction.opcode == Opcode::v_interp_mov_f32) {
    constexpr std::array kByParam{Coefficient::kDeltaI, Coefficient::kDeltaJ, Coefficient::kFirst};
    result = read(kByParam[instruction.select]);
  } else {
    const bool second = instruction.opcode == Opcode::v_interp_p2_f32;
    const Value delta = read(second ? Coefficient::kDeltaJ : Coefficient::kDeltaI);
    result = second ? w.read(instruction.dst) : read(Coefficient::kFirst);
    w.b.set_float_mode(
        {.flush_denormals = w.float_mode().denormals32 != FloatMode::Denormals::kKeep});
    if (delta) result = w.b.op(Op::kFMad, delta, w.source(instruction, 0), result);
  }
  w.write(instruction.dst, result ? result : w.constant(0));
}

void translate_export(Wave& w, const Instruction& instruction, const StageState& state) {
  if (const auto* vertex = std::get_if<VertexState>(&state))
    return Export(w, instruction).vertex(*vertex);
  if (const auto* fragment = std::get_if<FragmentState>(&state))
    return Export(w, instruction).fragment(*fragment);
  invalid("a compute shader has no exports");
}

}  // namespace lockstep::emu::gcn
