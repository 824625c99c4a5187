// Messages to the fixed-function pipeline: the URB, render targets and the pixel interpolator.
#include "emu/gen/urb.h"
#include "emu/raster/samples.h"
#include "isa/gen/message.h"
#include "support/error.h"

namespace lockstep::emu::gen {
namespace {

namespace output = lanes::output;
using lanes::Input;

constexpr unsigned kHeaderTargetWord = 2;

template <class State>
const State& stage_state(const Sender& sender) {
  const State* state = std::get_if<State>(&sender.thread.launch);
  if (state == nullptr) invalid("this stage cannot send this message");
  return *state;
}

class RenderTargetWrite {
 public:
  explicit RenderTargetWrite(Sender& sender)
      : s_(sender),
        b_(sender.b),
        state_(stage_state<FragmentState>(sender)),
        message_(decode_render_target_message(s_.send.descriptor)),
        chunks_(message_.layout <= ColorLayout::kSimd16Replicated ? 2 : 1) {}

  void run() {
    s_.descriptor(0);
    check_message();
    unsigned next = s_.send.has_header() ? 2 : 0;
    if (has_alpha()) {
      // The alpha of target 0, from which coverage comes even if that target is not written.
      for (unsigned chunk = 0; chunk < chunks_; ++chunk) {
        write(output::color(0, 3), chunk, s_.payload(next++));
      }
    }
    if (state_.computes_sample_mask) write_packed(output::kSampleMask, next++, 16);
    const bool dual = message_.layout == ColorLayout::kDualSourceLow ||
                      message_.layout == ColorLayout::kDualSourceHigh;
    next = write_color(message_.surface, next);
    if (dual) next = write_color(1, next);
    if (state_.computes_depth) {
      for (unsigned chunk = 0; chunk < chunks_; ++chunk) {
        write(output::kDepth, chunk, s_.payload(next++));
      }
    }
    if (state_.computes_stencil) write_packed(output::kStencil, next++, 8);
    s_.require_payload(next);
    for (unsigned chunk = 0; chunk < chunks_; ++chunk) drop_dead_pixels(chunk);
  }

 private:
  unsigned plane(unsigned chunk) const { return Chunk{s_.in, chunk}.plane(); }

  bool has_alpha() const {
    if (state_.model->describes_render_target) return (s_.send.extended_low & kDescribedAlpha) != 0;
    return s_.send.has_header() && (s_.message.header[0] & kHeaderHasAlpha) != 0;
  }

  void check_message() const {
    if (message_.read) unsupported("reading a render target");
    if (message_.surface >= output::kMaxColorTargets) invalid("there are eight render targets");
    if (s_.in.exec_size != chunks_ * kRowDwords || plane(chunks_) > b_.shape().planes ||
        message_.high_slots != (plane(0) >= 2)) {
      invalid("its channels are not those that the message and the dispatch width name");
    }
  }

  void write(unsigned word, unsigned chunk, Value value) {
    b_.write(b_.output(word, plane(chunk)), value, b_.active(plane(chunk)));
  }

  // One register with a byte for each of the message's channels, or a word for each of sixteen.
  void write_packed(unsigned word, unsigned index, unsigned bits) {
    for (unsigned chunk = 0; chunk < chunks_; ++chunk) {
      const unsigned first = kRowDwords * (bits == 16 ? plane(chunk) % 2 : chunk);
      const auto bit = [&](unsigned lane) { return (first + lane) * bits; };
      const Value dwords =
          b_.permute(s_.payload(index), [&](unsigned lane) { return bit(lane) / 32; });
      write(word, chunk, b_.op(Op::kExtractU, dwords, b_.lane_constant(bit), b_.constant(bits)));
    }
  }

  // Returns the register after it.
  unsigned write_color(unsigned target, unsigned first) {
    const bool replicated = message_.layout == ColorLayout::kSimd16Replicated;
    for (unsigned c = 0; c < 4; ++c) {
      for (unsigned chunk = 0; chunk < chunks_; ++chunk) {
        write(output::color(target, c), chunk,
              replicated ? s_.payload_dword(first, c) : s_.payload(first + c * chunks_ + chunk));
      }
    }
    return first + (replicated ? 1 : 4 * chunks_);
  }

  // The header chooses the blend state, which the rasterizer keeps with the surface. A header that
  // has been through scratch memory is known only when the thread runs.
  void check_blend_state(Mask live) {
    const bool has_header = s_.send.has_header();
    const uint32_t known = has_header ? s_.message.header[kHeaderTargetWord] : 0;
    if (state_.model->describes_render_target || known == message_.surface) return;
    const Value chosen = has_header ? s_.payload_dword(0, kHeaderTargetWord) : b_.constant(0);
    b_.fault("gen.message", "writes a render target with the blend state of another",
             b_.both(live, b_.compare(lanes::Compare::kNe, chosen, b_.constant(message_.surface))));
  }

  void drop_dead_pixels(unsigned chunk) {
    Mask live = s_.thread.channels.predicate({s_.in, chunk});
    if (s_.send.has_header()) {
      const Value bits =
          b_.op(Op::kShrU, s_.payload_dword(1, 7), b_.constant(plane(chunk) % 2 * kRowDwords));
      live = b_.both(live, b_.mask_from_words({bits}));
    }
    check_blend_state(b_.both(live, b_.active(plane(chunk))));
    if (live == b_.all()) return;
    b_.write(b_.coverage(plane(chunk)), b_.none(), b_.without(b_.active(plane(chunk)), live));
  }

  Sender& s_;
  lanes::Builder& b_;
  const FragmentState& state_;
  RenderTargetMessage message_;
  unsigned chunks_;
};

class Interpolator {
 public:
  explicit Interpolator(Sender& sender)
      : s_(sender),
        b_(sender.b),
        state_(stage_state<FragmentState>(sender)),
        message_(decode_interpolator_message(s_.send.descriptor)),
        chunks_(message_.simd / kRowDwords) {}

  void run() {
    descriptor_ = s_.descriptor(0xFF);
    if (Chunk{s_.in, chunks_}.plane() > b_.shape().planes) {
      invalid("its channels are outside the dispatch width");
    }
    for (unsigned chunk = 0; chunk < chunks_; ++chunk) {
      for (unsigned weight = 0; weight < 2; ++weight) {
        s_.respond(2 * chunk + weight, barycentric(chunk, weight), s_.mask(chunk));
      }
    }
  }

 private:
  Value input(Input first, unsigned offset, unsigned chunk) {
    return b_.input(first + offset, Chunk{s_.in, chunk}.plane());
  }

  // From the pixel's centre, in sixteenths.
  Value offset(unsigned chunk, unsigned axis) {
    const Value four = b_.constant(4);
    switch (message_.site) {
      case InterpolationSite::kSharedOffset:
        return b_.op(Op::kExtractS, descriptor_, b_.constant(4 * axis), four);
      case InterpolationSite::kPerSlotOffset:
        return b_.op(Op::kExtractS, s_.payload(axis * chunks_ + chunk), b_.constant(0), four);
      default: {
        const Value offsets = b_.lane_constant([&](unsigned index) {
          const auto [x, y] = raster::sample_position(state_.samples, index % state_.samples);
          return axis == 0 ? x - raster::kPixelCentre.x : y - raster::kPixelCentre.y;
        });
        return b_.shuffle(offsets, b_.op(Op::kExtractU, descriptor_, four, four));
      }
    }
  }

  // Moves a value that is linear on the screen from where the pixel is shaded to the site.
  Value at_site(Value value, unsigned chunk) {
    Value moved = value;
    for (unsigned axis = 0; axis < 2; ++axis) {
      const unsigned step = 1 << axis;
      const Value slope =
          b_.op(Op::kFSub, b_.permute(value, [&](unsigned lane) { return lane | step; }),
                b_.permute(value, [&](unsigned lane) { return lane & ~step; }));
      const Value site = b_.op(Op::kFFma, b_.op(Op::kSToF, offset(chunk, axis)),
                               b_.constant_float(1.0f / 16), b_.constant_float(0.5f));
      const Value shaded = b_.op(Op::kFFract, input(Input::kFragX, axis, chunk));
      moved = b_.op(Op::kFFma, slope, b_.op(Op::kFSub, site, shaded), moved);
    }
    return moved;
  }

  Value barycentric(unsigned chunk, unsigned weight) {
    const Input kind = message_.linear ? Input::kLinearI : Input::kPerspectiveI;
    const auto at = [&](Barycentric place) {
      return input(kind, 2 * static_cast<unsigned>(place) + weight, chunk);
    };
    if (message_.site == InterpolationSite::kCentroid) return at(Barycentric::kPerspectiveCentroid);
    const Value shaded =
        at(state_.per_sample ? Barycentric::kPerspectiveSample : Barycentric::kPerspectivePixel);
    if (message_.linear) return at_site(shaded, chunk);
    const Value reciprocal_w = input(Input::kFragRcpW, 0, chunk);
    return b_.op(Op::kFDiv, at_site(b_.op(Op::kFMul, shaded, reciprocal_w), chunk),
                 at_site(reciprocal_w, chunk));
  }

  Sender& s_;
  lanes::Builder& b_;
  const FragmentState& state_;
  InterpolatorMessage message_;
  unsigned chunks_;
  Value descriptor_;
};

}  // namespace

void write_urb(Sender& sender) {
  const auto& state = stage_state<VertexState>(sender);
  const UrbMessage message = decode_urb_message(sender.send.descriptor);
  const unsigned first = header_registers(message);
  if (sender.payload_length() < first || sender.payload_length() > first + kRowDwords)
    invalid("a URB message holds its handles, offsets and masks, and at most eight dwords");
  lanes::Builder& b = sender.b;
  sender.descriptor(0);
  if (!message.write || state.hull || state.geometry) {
    access_urb(sender, message);
    if (sender.send.end_of_thread) emit_entries(sender, state);
    return;
  }
  if (message.per_slot_offsets) unsupported("offsets for each channel in a write of VS or DS");
  const Mask foreign =
      b.compare(lanes::Compare::kNe, sender.payload(0), b.lane_constant(urb_handle));
  b.fault("gen.message", "has a header without the URB handles from r1",
          b.both(foreign, sender.mask(0)));
  for (unsigned n = 0; first + n < sender.payload_length(); ++n) {
    write_vertex_word(sender, state, 4 * message.offset + n, sender.payload(first + n),
                      channels_of_word(sender, message, n));
  }
}

void write_render_target(Sender& sender) { RenderTargetWrite(sender).run(); }
void interpolate_pixels(Sender& sender) { Interpolator(sender).run(); }

}  // namespace lockstep::emu::gen
