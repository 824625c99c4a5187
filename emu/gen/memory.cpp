// Loads, stores and atomics: buffers, pointers, shared memory, scratch and storage images.
#include "emu/gen/descriptors.h"
#include "isa/gen/message.h"
#include "support/error.h"

namespace lockstep::emu::gen {
namespace {

using lanes::Access;
using lanes::Atomic;
using lanes::Space;

constexpr unsigned kOwordBytes = 16;
constexpr uint32_t kScratchOffsetBits = ~0x3FFu;

bool is_atomic(DataOp op) { return op >= DataOp::kUntypedAtomic && op <= DataOp::kTypedAtomic; }

unsigned operand_count(const DataMessage& message) {
  if (message.op == DataOp::kFloatAtomic) return 1;
  switch (message.atomic) {
    case AtomicOp::kIncrement:
    case AtomicOp::kDecrement:
    case AtomicOp::kPreDecrement: return 0;
    case AtomicOp::kCompareExchange: return 2;
    default: return 1;
  }
}

Atomic atomic_kind(const DataMessage& message) {
  if (message.op == DataOp::kFloatAtomic) {
    if (message.atomic == AtomicOp::kFloatCompareExchange) unsupported("float compare-exchange");
    return message.atomic == AtomicOp::kFloatMax ? Atomic::kFMax : Atomic::kFMin;
  }
  constexpr std::array kKinds{
      Atomic::kAnd,  Atomic::kOr,   Atomic::kXor,  Atomic::kExchange,        Atomic::kAdd,
      Atomic::kSub,  Atomic::kAdd,  Atomic::kSub,  Atomic::kReverseSub,      Atomic::kMaxS,
      Atomic::kMinS, Atomic::kMaxU, Atomic::kMinU, Atomic::kCompareExchange, Atomic::kSub};
  return kKinds[static_cast<int>(message.atomic) - 1];
}

class DataPort {
 public:
  explicit DataPort(Sender& sender)
      : s_(sender),
        b_(sender.b),
        message_(decode_data_message(s_.send.sfid, s_.send.descriptor)),
        header_(s_.send.has_header() ? 1 : 0),
        chunks_(message_.simd / kRowDwords) {}

  void run() {
    const bool has_surface = !message_.a64 && (message_.surface < kMaxBindingTableEntries);
    descriptor_ = s_.descriptor(has_surface ? 0xFF : 0);
    switch (message_.op) {
      case DataOp::kFence: return;  // Every access is complete before the next begins.
      case DataOp::kBlock:
      case DataOp::kUnalignedBlock:
      case DataOp::kScratchBlock: return block();
      case DataOp::kTyped:
      case DataOp::kTypedAtomic: return typed();
      default:
        s_.require_payload(header_ + chunks_ * (message_.a64 ? 2 : 1) + data_registers());
        for (unsigned chunk = 0; chunk < chunks_; ++chunk) scattered(chunk);
    }
  }

 private:
  unsigned data_registers() const {
    if (is_atomic(message_.op)) return operand_count(message_) * chunks_ * message_.bytes / 4;
    return message_.write ? std::popcount(message_.channels) * chunks_ : 0;
  }

  // The payload ends with the data.
  unsigned data_register(unsigned item, unsigned chunk) const {
    return s_.payload_length() - data_registers() + item * chunks_ + chunk;
  }

  // A stateless offset is from the general state base, where the driver keeps scratch.
  Access scratch() {
    if (header_ == 0) unsupported("stateless access outside the thread's scratch");
    if ((s_.message.header[5] & kScratchOffsetBits) != kScratchOffset) {
      s_.guard(s_.payload_dword(0, 5), kScratchOffset, kScratchOffsetBits,
               "has a header without the thread's scratch offset from r0.5");
    }
    return {.space = Space::kWaveScratch};
  }

  Access space() {
    if (message_.a64) return {.space = Space::kGlobal, .coherent = s_.thread.shares_results};
    if (message_.op == DataOp::kScratchBlock) return scratch();
    switch (message_.surface) {
      case kSharedMemorySurface: return {.space = Space::kShared};
      case kStatelessSurface:
      case kCoherentStatelessSurface: return scratch();
      default:
        return {.space = Space::kBuffer,
                .buffer = find_buffer(s_, descriptor_),
                .coherent = s_.thread.shares_results && !message_.constant_cache};
    }
  }

  // The header of a surface message has a mask of the pixels that may take part.
  Mask channels(unsigned chunk) {
    const bool has_pixel_mask = header_ != 0 && message_.op != DataOp::kByteScattered &&
                                message_.op != DataOp::kDwordScattered;
    if (!has_pixel_mask) return s_.mask(chunk);
    const unsigned first = kRowDwords * (message_.high_slots ? 1 : chunk);
    const Value bits = b_.op(Op::kShrU, s_.payload_dword(0, 7), b_.constant(first));
    return b_.both(s_.mask(chunk), b_.mask_from_words({bits}));
  }

  Access locate(unsigned chunk) {
    Access access = space();
    const bool is_bytes = message_.op == DataOp::kByteScattered;
    Value& place = message_.a64 ? access.address.low : access.offset;
    if (message_.a64) {
      access.address = s_.payload_qwords(header_ + 2 * chunk);
    } else {
      place = s_.payload(header_ + chunk);
    }
    if (header_ != 0 && !message_.a64 && (is_bytes || message_.op == DataOp::kDwordScattered)) {
      place = b_.op(Op::kAdd, place, s_.payload_dword(0, 2));
    }
    if (is_bytes) {
      access.bytes = message_.bytes;
    } else if (message_.op == DataOp::kDwordScattered) {
      place = b_.op(Op::kShl, place, b_.constant(2));
    } else {
      place = b_.op(Op::kAndNot, place, b_.constant(3));
    }
    return access;
  }

  void scattered(unsigned chunk) {
    Access access = locate(chunk);
    const Mask under = channels(chunk);
    if (is_atomic(message_.op)) {
      return return_old(chunk, b_.atomic(access, atomic_operands(chunk), under), under);
    }
    // Each run of channels is one access.
    unsigned item = 0;
    for (unsigned left = message_.channels; left != 0;) {
      const unsigned first = std::countr_zero(left);
      const unsigned count = std::countr_one(left >> first);
      left &= ~low_bits(first + count);
      access.immediate = 4 * first;
      std::vector<Value> words;
      if (message_.write) {
        while (words.size() < count) words.push_back(s_.payload(data_register(item++, chunk)));
        b_.store(access, words, under);
      } else {
        words = b_.load(access, count, under);
        for (const Value word : words) s_.respond(item++ * chunks_ + chunk, word, under);
      }
    }
  }

  lanes::AtomicOperands atomic_operands(unsigned chunk) {
    const bool is_wide = message_.bytes == 8;
    const auto operand = [&](unsigned item) {
      if (is_wide) return s_.payload_qwords(data_register(2 * item, 0));
      return Pair{s_.payload(data_register(item, chunk))};
    };
    lanes::AtomicOperands operands{.op = atomic_kind(message_)};
    const unsigned count = operand_count(message_);
    operands.data =
        count == 0 ? Pair{b_.constant(1), is_wide ? b_.constant(0) : Value{}} : operand(count - 1);
    if (count == 2) operands.compare = operand(0);
    return operands;
  }

  void return_old(unsigned chunk, Pair old, Mask under) {
    if (!message_.returns) return;
    if (message_.op != DataOp::kFloatAtomic && message_.atomic == AtomicOp::kPreDecrement) {
      if (message_.bytes == 8) unsupported("a 64-bit pre-decrement");
      old.low = b_.op(Op::kSub, old.low, b_.constant(1));
    }
    message_.bytes == 8 ? s_.respond_qwords(0, old, under) : s_.respond(chunk, old.low, under);
  }

  // Where the block starts, in bytes. A pointer goes into `access` instead.
  Value block_start(Access& access) {
    if (message_.op == DataOp::kScratchBlock) {
      return b_.constant(message_.scratch_offset * kGrfBytes);
    }
    const bool aligned = message_.op == DataOp::kBlock;
    if (message_.a64) {
      const Value ignored = b_.constant(aligned ? kOwordBytes - 1 : 3);
      access.address = {b_.op(Op::kAndNot, s_.payload_dword(0, 0), ignored),
                        s_.payload_dword(0, 1)};
      return b_.constant(0);
    }
    const Value offset = s_.payload_dword(0, 2);
    return aligned ? b_.op(Op::kShl, offset, b_.constant(4))
                   : b_.op(Op::kAndNot, offset, b_.constant(3));
  }

  // Channels mask a write dword by dword, and a read in fours.
  void block() {
    if (header_ == 0) invalid("a block message needs a header");
    const unsigned registers = divide_up(message_.bytes, kGrfBytes);
    s_.require_payload(1 + (message_.write ? registers : 0));
    Access access = space();
    access.offset = b_.op(Op::kShlAdd, b_.lane_index(), b_.constant(2), block_start(access));
    access.speculative = !message_.write && access.space != Space::kWaveScratch;
    for (unsigned i = 0; i < registers; ++i, access.immediate += kGrfBytes) {
      Mask under = s_.thread.channels.executing({s_.in, i % Chunk::count_in(s_.in)});
      if (!message_.write && under != b_.all()) under = b_.any(under, 4);
      if (message_.bytes == kOwordBytes) under = b_.both(under, b_.mask_constant(0xF));
      if (message_.write) {
        b_.store(access, std::array{s_.payload(1 + i)}, under);
      } else {
        s_.respond(i, b_.load(access, 1, under)[0], under);
      }
    }
  }

  void typed() {
    const unsigned fixed = header_ + data_registers();
    if (s_.payload_length() <= fixed || s_.payload_length() > fixed + 4) {
      invalid("a typed message takes one to four coordinates");
    }
    lanes::ImageAccess access{.op = lanes::ImageOp::kFetch, .image = find_texels(s_, descriptor_)};
    for (unsigned i = 0; i < s_.payload_length() - fixed; ++i) {
      (i < 3 ? access.coordinates[i] : access.lod) = s_.payload(header_ + i);
    }
    const Mask under = channels(0);
    unsigned item = 0;
    if (message_.op == DataOp::kTypedAtomic) {
      access.op = lanes::ImageOp::kAtomic;
      access.atomic = atomic_operands(0);
      return_old(0, {b_.image(access, under)[0]}, under);
    } else if (message_.write) {
      access.op = lanes::ImageOp::kStore;
      for_each_bit(message_.channels,
                   [&](unsigned c) { access.data[c] = s_.payload(data_register(item++, 0)); });
      b_.image(access, under);
    } else {
      access.image = find_texels_for_typed_read(s_, descriptor_);
      const std::array<Value, 4> texel = b_.image(access, under);
      for_each_bit(message_.channels, [&](unsigned c) { s_.respond(item++, texel[c], under); });
    }
  }

  Sender& s_;
  lanes::Builder& b_;
  DataMessage message_;
  unsigned header_;
  unsigned chunks_;
  Value descriptor_;
};

}  // namespace

void access_data(Sender& sender) { DataPort(sender).run(); }

bool shares_results(const Program& program) {
  bool has_fence = false;
  bool has_atomic = false;
  for (uint32_t index = 0; index < program.size(); ++index) {
    if (!program[index].is_send()) continue;
    const Send& send = program.message(index).send;
    if (send.sfid != Sfid::kDataCache0 && send.sfid != Sfid::kDataCache1) continue;
    auto message = attempt([&] { return decode_data_message(send.sfid, send.descriptor); });
    if (!message || message->surface == kSharedMemorySurface) continue;
    has_fence |= message->op == DataOp::kFence;
    has_atomic |= is_atomic(message->op);
  }
  return has_fence && has_atomic;
}

}  // namespace lockstep::emu::gen
