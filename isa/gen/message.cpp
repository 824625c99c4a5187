#include "isa/gen/message.h"

#include <bit>

#include "support/bits.h"
#include "support/error.h"

namespace lockstep::isa::gen {
namespace {

template <class Value>
constexpr uint32_t put(Value value, unsigned first, unsigned count = 1) {
  return insert_bits(0, first, count, static_cast<uint64_t>(value));
}

constexpr uint8_t take(uint32_t word, unsigned first, unsigned count = 1) {
  return extract_bits(word, first, count);
}

constexpr bool bit(uint32_t word, unsigned position) { return take(word, position) != 0; }

// Each data port message type (Mesa: brw_eu_defines.h).
struct DataRow {
  DataOp op;
  bool write;
  bool a64;
  uint8_t type;
  std::string_view name;
};

constexpr DataRow kDataRows[] = {
    {DataOp::kBlock, false, false, 0, "block read"},
    {DataOp::kUnalignedBlock, false, false, 1, "unaligned block read"},
    {DataOp::kDwordScattered, false, false, 3, "dword scattered read"},
    {DataOp::kByteScattered, false, false, 4, "byte scattered read"},
    {DataOp::kFence, false, false, 7, "fence"},
    {DataOp::kBlock, true, false, 8, "block write"},
    {DataOp::kDwordScattered, true, false, 11, "dword scattered write"},
    {DataOp::kByteScattered, true, false, 12, "byte scattered write"},
    {DataOp::kScratchBlock, false, false, 0x10, "scratch read"},
    {DataOp::kScratchBlock, true, false, 0x18, "scratch write"},
    {DataOp::kUntyped, false, false, 1, "untyped read"},
    {DataOp::kUntypedAtomic, false, false, 2, "untyped atomic"},
    {DataOp::kTyped, false, false, 5, "typed read"},
    {DataOp::kTypedAtomic, false, false, 6, "typed atomic"},
    {DataOp::kUntyped, true, false, 9, "untyped write"},
    {DataOp::kTyped, true, false, 13, "typed write"},
    {DataOp::kFloatAtomic, false, false, 0x1B, "float atomic"},
    {DataOp::kByteScattered, false, true, 0x10, "A64 scattered read"},
    {DataOp::kUntyped, false, true, 0x11, "A64 untyped read"},
    {DataOp::kUntypedAtomic, false, true, 0x12, "A64 atomic"},
    {DataOp::kBlock, false, true, 0x14, "A64 block read"},
    {DataOp::kUnalignedBlock, false, true, 0x14, "A64 unaligned block read"},
    {DataOp::kBlock, true, true, 0x15, "A64 block write"},
    {DataOp::kUnalignedBlock, true, true, 0x15, "A64 unaligned block write"},
    {DataOp::kUntyped, true, true, 0x19, "A64 untyped write"},
    {DataOp::kByteScattered, true, true, 0x1A, "A64 scattered write"},
    {DataOp::kFloatAtomic, false, true, 0x1D, "A64 float atomic"},
};

const DataRow& row_of(const DataMessage& message) {
  for (const DataRow& row : kDataRows) {
    if (row.op == message.op && row.write == message.write && row.a64 == message.a64) return row;
  }
  invalid("the data port has no such message");
}

constexpr std::array<std::string_view, 32> kSamplerNames{
    "sample",   "sample_b", "sample_l",  "sample_c",   "sample_d",     "sample_b_c", "sample_l_c",
    "ld",       "gather4",  "lod",       "resinfo",    "sampleinfo",   "",           "",
    "",         "",         "gather4_c", "gather4_po", "gather4_po_c", "",           "sample_d_c",
    "",         "",         "",          "sample_lz",  "sample_c_lz",  "ld_lz",      "",
    "ld2dms_w", "ld_mcs",   "ld2dms"};

constexpr unsigned kUrbWrite = 7;
constexpr unsigned kUrbRead = 8;
constexpr unsigned kRenderTargetWrite = 12;
constexpr unsigned kRenderTargetRead = 13;

// Bits 13:8 of a data port descriptor.
uint32_t data_control(const DataMessage& message) {
  const unsigned size = std::countr_zero(message.bytes);
  const bool simd16 = message.simd == 16;
  const uint32_t atomic = put(message.atomic, 0, 4) | put(message.returns, 5);
  switch (message.op) {
    case DataOp::kUntyped: return put(~message.channels, 0, 4) | put(simd16 ? 1 : 2, 4, 2);
    case DataOp::kTyped:
      return put(~message.channels, 0, 4) | put(message.high_slots ? 2 : 1, 4, 2);
    case DataOp::kByteScattered: return put(simd16, message.a64 ? 4 : 0) | put(size, 2, 2);
    case DataOp::kDwordScattered: return put(simd16, 0) | put(1, 1);
    case DataOp::kBlock:
    case DataOp::kUnalignedBlock:
      return put(message.bytes == 16 ? 0 : size - 3, 0, 3) |
             put(message.a64 && message.op == DataOp::kUnalignedBlock, 3);
    case DataOp::kUntypedAtomic:
    case DataOp::kFloatAtomic: return atomic | put(message.a64 ? message.bytes == 8 : !simd16, 4);
    case DataOp::kTypedAtomic: return atomic | put(message.high_slots, 4);
    case DataOp::kScratchBlock: return put(size - 5, 4, 2);
    case DataOp::kFence: return put(message.returns, 5);
  }
  return 0;
}

// Returns false for a variant that DataMessage cannot express.
bool read_data_control(DataMessage& message, uint32_t control) {
  switch (message.op) {
    case DataOp::kUntyped:
    case DataOp::kTyped: {
      const unsigned mode = take(control, 4, 2);
      message.channels = take(~control, 0, 4);
      message.simd = message.op == DataOp::kUntyped && mode == 1 ? 16 : 8;
      message.high_slots = message.op == DataOp::kTyped && mode == 2;
      return mode == 1 || mode == 2;
    }
    case DataOp::kByteScattered:
      message.simd = bit(control, message.a64 ? 4 : 0) ? 16 : 8;
      message.bytes = 1 << take(control, 2, 2);
      return message.bytes <= 4 && (!message.a64 || take(control, 0, 2) == 0);
    case DataOp::kDwordScattered: message.simd = bit(control, 0) ? 16 : 8; return true;
    case DataOp::kBlock:
    case DataOp::kUnalignedBlock: {
      const unsigned size = take(control, 0, 3);
      if (message.a64 && bit(control, 3)) message.op = DataOp::kUnalignedBlock;
      message.bytes = size == 0 ? 16 : 8 << size;
      return size != 1 && size <= 4 && !(message.a64 && bit(control, 4));
    }
    case DataOp::kUntypedAtomic:
    case DataOp::kFloatAtomic:
    case DataOp::kTypedAtomic:
      message.atomic = static_cast<AtomicOp>(take(control, 0, 4));
      message.returns = bit(control, 5);
      if (message.op == DataOp::kTypedAtomic) {
        message.high_slots = bit(control, 4);
      } else if (message.a64) {
        message.bytes = bit(control, 4) ? 8 : 4;
      } else {
        message.simd = bit(control, 4) ? 8 : 16;
      }
      return take(control, 0, 4) != 0 &&
             (message.op != DataOp::kFloatAtomic || take(control, 0, 4) <= 3);
    case DataOp::kScratchBlock: message.bytes = 32 << take(control, 4, 2); return true;
    case DataOp::kFence: message.returns = bit(control, 5); return true;
  }
  return false;
}

std::string surface_name(uint8_t surface) {
  switch (surface) {
    case kBindlessSurface: return "bindless";
    case kSharedMemorySurface: return "shared memory";
    case kStatelessSurface:
    case kCoherentStatelessSurface: return "stateless";
    default: return fmt::format("surface {}", surface);
  }
}

std::string describe_function(Sfid sfid, uint32_t descriptor) {
  switch (sfid) {
    case Sfid::kSampler: {
      const SamplerMessage message = decode_sampler_message(descriptor);
      return fmt::format("{}, {}, sampler {}", kSamplerNames[static_cast<int>(message.op)],
                         surface_name(message.surface), message.sampler);
    }
    case Sfid::kConstantCache:
    case Sfid::kDataCache0:
    case Sfid::kDataCache1: {
      const DataMessage message = decode_data_message(sfid, descriptor);
      const std::string_view name = row_of(message).name;
      if (message.a64 || message.op >= DataOp::kScratchBlock) return std::string(name);
      return fmt::format("{}, {}", name, surface_name(message.surface));
    }
    case Sfid::kUrb: {
      const UrbMessage message = decode_urb_message(descriptor);
      return fmt::format("URB {} at {}", message.write ? "write" : "read", message.offset);
    }
    case Sfid::kRenderCache: {
      const RenderTargetMessage message = decode_render_target_message(descriptor);
      return fmt::format("render target {} {}", message.surface, message.read ? "read" : "write");
    }
    case Sfid::kPixelInterpolator: return "pixel interpolator";
    case Sfid::kGateway: return descriptor == kBarrierDescriptor ? "barrier" : "gateway";
    case Sfid::kThreadSpawner: return "thread spawner";
    default: unsupported("shared function {}", static_cast<int>(sfid));
  }
}

}  // namespace

uint32_t encode(Lengths lengths) {
  LOCKSTEP_ASSERT(lengths.payload < 16 && lengths.response < 32);
  return put(lengths.payload, 25, 4) | put(lengths.response, 20, 5) | put(lengths.header, 19);
}

uint32_t encode(const SamplerMessage& message) {
  return message.surface | put(message.sampler, 8, 4) | put(message.op, 12, 5) |
         put(message.simd / 8, 17, 2) | put(message.half_payload, 29) |
         put(message.half_response, 30);
}

SamplerMessage decode_sampler_message(uint32_t descriptor) {
  const unsigned mode = take(descriptor, 17, 2);
  if (kSamplerNames[take(descriptor, 12, 5)].empty() || mode == 0 || mode == 3) {
    unsupported("sampler message {:#010x}", descriptor);
  }
  return {.op = static_cast<SamplerOp>(take(descriptor, 12, 5)),
          .simd = static_cast<uint8_t>(mode * 8),
          .surface = take(descriptor, 0, 8),
          .sampler = take(descriptor, 8, 4),
          .half_payload = bit(descriptor, 29),
          .half_response = bit(descriptor, 30)};
}

uint32_t encode(const DataMessage& message) {
  const uint32_t function = put(row_of(message).type, 14, 5) | put(data_control(message), 8, 6);
  if (message.op == DataOp::kScratchBlock) return function | put(message.scratch_offset, 0, 12);
  return function | (message.a64 ? kStatelessSurface : message.surface);
}

DataMessage decode_data_message(Sfid sfid, uint32_t descriptor) {
  for (const DataRow& row : kDataRows) {
    DataMessage message{.op = row.op, .write = row.write, .a64 = row.a64};
    message.constant_cache = sfid == Sfid::kConstantCache && !row.a64 && !row.write &&
                             row.op >= DataOp::kDwordScattered && row.op <= DataOp::kUnalignedBlock;
    if (row.type != take(descriptor, 14, 5) || message.sfid() != sfid) continue;
    if (row.op == DataOp::kScratchBlock) {
      message.scratch_offset = extract_bits(descriptor, 0, 12);
    } else if (!row.a64) {
      message.surface = take(descriptor, 0, 8);
    }
    if (read_data_control(message, take(descriptor, 8, 6))) return message;
  }
  unsupported("message {:#010x} to shared function {}", descriptor, static_cast<int>(sfid));
}

uint32_t encode(const UrbMessage& message) {
  return (message.write ? kUrbWrite : kUrbRead) | put(message.offset, 4, 11) |
         put(message.channel_masks, 15) | put(message.per_slot_offsets, 17);
}

UrbMessage decode_urb_message(uint32_t descriptor) {
  const unsigned type = take(descriptor, 0, 4);
  if (type != kUrbWrite && type != kUrbRead) unsupported("URB message {:#010x}", descriptor);
  return {.write = type == kUrbWrite,
          .offset = static_cast<uint16_t>(extract_bits(descriptor, 4, 11)),
          .per_slot_offsets = bit(descriptor, 17),
          .channel_masks = bit(descriptor, 15)};
}

uint32_t encode(const RenderTargetMessage& message) {
  const uint32_t common = message.surface | put(message.high_slots, 11);
  if (message.read) {
    return common | put(message.layout == ColorLayout::kSimd8, 8) | put(kRenderTargetRead, 14, 4);
  }
  return common | put(message.layout, 8, 3) | put(message.last, 12) |
         put(kRenderTargetWrite, 14, 4);
}

RenderTargetMessage decode_render_target_message(uint32_t descriptor) {
  RenderTargetMessage message{.surface = take(descriptor, 0, 8), .high_slots = bit(descriptor, 11)};
  const unsigned type = take(descriptor, 14, 4);
  if (type == kRenderTargetRead) {
    message.read = true;
    message.layout = bit(descriptor, 8) ? ColorLayout::kSimd8 : ColorLayout::kSimd16;
    return message;
  }
  message.layout = static_cast<ColorLayout>(take(descriptor, 8, 3));
  message.last = bit(descriptor, 12);
  if (type != kRenderTargetWrite || message.layout > ColorLayout::kSimd8) {
    unsupported("render cache message {:#010x}", descriptor);
  }
  return message;
}

uint32_t encode(const InterpolatorMessage& message) {
  return message.data | put(message.high_slots, 11) | put(message.site, 12, 2) |
         put(message.linear, 14) | put(message.simd == 16, 16);
}

InterpolatorMessage decode_interpolator_message(uint32_t descriptor) {
  return {.site = static_cast<InterpolationSite>(take(descriptor, 12, 2)),
          .simd = static_cast<uint8_t>(bit(descriptor, 16) ? 16 : 8),
          .high_slots = bit(descriptor, 11),
          .linear = bit(descriptor, 14),
          .data = take(descriptor, 0, 8)};
}

std::string describe(const Send& send) {
  if (send.descriptor_in_a0) return "descriptor in a0";
  auto function = attempt([&] { return describe_function(send.sfid, send.descriptor); });
  return fmt::format("wr:{}{}+{}, rd:{}; {}", send.first_length(), send.has_header() ? "h" : "",
                     send.second_length, send.response_length(),
                     function ? function.value() : "unknown message");
}

}  // namespace lockstep::isa::gen
