#include "harness/referee/translate/memory.h"

#include <fmt/core.h>

#include "support/error.h"

namespace lockstep::harness::referee {
namespace {

using emu::lanes::Space;
using spv::StorageClass;

constexpr uint32_t kMaxRunBytes = 16;

const char* verb_of(Use use) { return use == Use::kRead ? "read" : "written"; }

}  // namespace

Mask Memory::check_buffer(const Item& pointer, Value end, Use use) {
  const Pair handle = Handles::of(pointer);
  // The size of a buffer is itself an input.
  e_.certainty.of_index = false;
  const Value size = handles_.traits(handle)[kBytes];
  const Mask inside = e_.compare(Compare::kLeU, end, size);
  if (!e_.setting.checks || e_.setting.robust_buffers) return inside;
  // A bad index into the descriptors, or an undefined one, has a report of its own.
  const Mask exists = e_.compare(Compare::kLtU, handle.high, handles_.count(handle));
  const Mask is_defined = e_.b.invert(e_.is_set(pointer.parts[kPosition].mark));
  e_.report(e_.b.without(e_.b.both(exists, is_defined), inside), "memory.out-of-bounds",
            "keep the index in range, bind a larger buffer, or enable robustBufferAccess",
            {end, size}, [name = pointer.quoted_name(), use](std::span<const uint32_t> words) {
              const std::string where = words[0] > INT32_MAX
                                            ? "at a negative or huge index"
                                            : fmt::format("up to byte {}", words[0]);
              return fmt::format("{} is {} {}, and its buffer has {} bytes", name, verb_of(use),
                                 where, words[1]);
            });
  return inside;
}

// The access must stay in the buffer that the address points into.
Mask Memory::check_address(const Item& pointer, Value end, Use use) {
  const auto measure = [&resources = handles_.resources()](const emu::lanes::HostLanes& host) {
    std::optional<uint64_t> last;
    uint32_t room = 0;
    for_each_bit(host.enabled, [&](unsigned lane) {
      const uint64_t address = host.in[0][lane] | uint64_t{host.in[1][lane]} << 32;
      if (std::exchange(last, address) != address) {
        const auto buffer = resources.environment().buffer_at(isa::GpuAddress{address});
        room = buffer
                   ? std::min<uint64_t>(raw(buffer->address) + buffer->bytes - address, INT32_MAX)
                   : 0;
      }
      host.out[0][lane] = room;
    });
  };
  const Pair address = pointer.parts[0].word;
  const Value room =
      e_.b.call_host(measure, std::array{address.low, address.high}, 1, e_.b.active())[0];
  const Mask inside = e_.compare(Compare::kLeU, end, room);
  if (!e_.setting.checks) return inside;
  e_.report(e_.b.invert(inside), "memory.out-of-bounds",
            "keep the index in range: robustBufferAccess does not cover device addresses",
            {address.low, address.high, end, room},
            [name = pointer.quoted_name(), use](std::span<const uint32_t> words) {
              const uint64_t base = words[0] | uint64_t{words[1]} << 32;
              if (words[3] == 0)
                return fmt::format("{} is {} through address {:#x}, which is in no buffer", name,
                                   verb_of(use), base);
              return fmt::format(
                  "{} is {} up to {} bytes from address {:#x}, and the buffer ends after {}", name,
                  verb_of(use), words[2], base, words[3]);
            });
  return inside;
}

Memory::Target Memory::find(const Item& pointer, Use use) {
  Target target{.storage = module_.type(pointer.type).storage,
                .site = {.storage = Storage::kBuffer,
                         .use = use,
                         .is_coherent = pointer.is_coherent,
                         .name = pointer.quoted_name()},
                .inside = e_.b.all()};
  for (const Scalar& part : pointer.parts) target.mark = e_.merge(target.mark, part.mark);
  const Value offset = pointer.parts.size() == 1 ? e_.word(0) : pointer.parts.back().word.low;
  const Value end =
      e_.op(Op::kAddSatU, offset, static_cast<uint32_t>(size_of(module_, pointer.layout)));
  target.access.offset = target.location.offset[0] = offset;
  switch (target.storage) {
    case StorageClass::PushConstant: return target;
    case StorageClass::Workgroup:
      target.access.space = Space::kShared;
      target.site.storage = Storage::kShared;
      target.site.name = "shared " + target.site.name;
      target.inside = e_.compare(Compare::kLeU, end, shared_.bytes);
      return target;
    case StorageClass::PhysicalStorageBuffer:
      target.access.address = target.location.base = pointer.parts[0].word;
      target.location.kind = Location::Kind::kAddress;
      target.inside = check_address(pointer, end, use);
      handles_.resources().writes_anywhere |= use != Use::kRead;
      break;
    case StorageClass::Uniform:
    case StorageClass::StorageBuffer:
      target.location.kind = Location::Kind::kDescriptor;
      target.location.base = Handles::of(pointer);
      target.access.space = Space::kBuffer;
      target.access.buffer = handles_.resource<isa::BufferView>(
          target.location.base, [](const Descriptor& descriptor) { return descriptor.buffer; });
      target.is_read_only = pointer.is_uniform_block;
      handles_.check_uniform(pointer);
      target.inside = check_buffer(pointer, end, use);
      if (use != Use::kRead) handles_.note_write(target.location.base);
      break;
    default: unsupported("storage class {}", static_cast<unsigned>(target.storage));
  }
  target.access.coherent = pointer.is_coherent;
  target.mark = e_.merge(target.mark,
                         e_.unspecified(e_.b.invert(target.inside), "an access is out of bounds"));
  return target;
}

std::vector<Memory::Run> Memory::runs_of(const spirv::Layout& layout) const {
  std::vector<Run> runs;
  size_t index = 0;
  for_each_scalar(module_, layout, 0, [&](uint32_t offset, const spirv::Type& type) {
    if (type.scalars != 1) unsupported("a pointer or an image in a buffer or in shared memory");
    const uint32_t bytes = size_of_scalar(type, layout.packing);
    const bool continues = !runs.empty() && bytes >= 4 && runs.back().bytes >= 4 &&
                           runs.back().offset + runs.back().bytes == offset &&
                           runs.back().bytes + bytes <= kMaxRunBytes;
    if (!continues) runs.push_back({offset, 0, index});
    runs.back().bytes += bytes;
    ++runs.back().count;
    ++index;
  });
  return runs;
}

emu::lanes::Access Memory::access_of(const Target& target, const Run& run,
                                     bool is_for_marks) const {
  emu::lanes::Access access = target.access;
  access.immediate = run.offset + (is_for_marks ? shared_.bytes : 0);
  access.bytes = std::min(run.bytes, 4u);
  return access;
}

void Memory::watch(const Target& target, const Run& run, Value value, Mask lanes) {
  Location location = target.location;
  location.offset[0] = e_.op(Op::kAdd, location.offset[0], run.offset);
  location.bytes = run.bytes;
  monitor_.access(e_, target.site, location, value, lanes);
}

bool Memory::follows_marks(const Target& target) const {
  return target.storage == StorageClass::Workgroup &&
         (e_.setting.checks || e_.setting.takes(protocol::kUndefinedValues));
}

std::vector<Value> Memory::load_words(const Target& target, const Run& run) {
  const unsigned count = divide_up(run.bytes, 4u);
  std::vector<Value> words;
  if (target.storage == StorageClass::PushConstant) {
    const Value byte = e_.op(Op::kAdd, target.access.offset, run.offset);
    for (unsigned i = 0; i < count; ++i)
      words.push_back(e_.b.uniform_at(e_.op(Op::kAdd, e_.op(Op::kShrU, byte, 2), i)));
    if (run.bytes < 4)
      words[0] = e_.op(Op::kExtractU, words[0], e_.op(Op::kShl, byte, 3), 8 * run.bytes);
    return words;
  }
  if (!target.is_read_only) watch(target, run, {}, e_.b.both(e_.real_lanes(), target.inside));
  words = e_.b.load(access_of(target, run), count, e_.b.both(e_.b.active(), target.inside));
  for (Value& word : words) word = e_.select(target.inside, word, 0);
  return words;
}

// Shared memory starts as the engine's poison, which is no mark. A narrow word has no room for an
// origin.
std::vector<Value> Memory::load_marks(const Target& target, const Run& run) {
  const unsigned count = divide_up(run.bytes, 4u);
  if (!follows_marks(target)) return std::vector<Value>(count);
  std::vector<Value> marks =
      e_.b.load(access_of(target, run, true), count, e_.b.both(e_.b.active(), target.inside));
  const Value origin = e_.undefined(e_.b.all(), target.site.name + " is used while it is unwritten",
                                    "write it first, with a barrier between");
  for (Value& mark : marks) {
    mark = e_.select(target.inside, mark, 0);
    const Mask is_unwritten =
        e_.compare(Compare::kLtU, run.bytes < 4 ? 0 : Ledger::kFirstMark, mark);
    mark = e_.select(is_unwritten, Pair{origin}, Pair{mark}).low;
  }
  return marks;
}

Scalars Memory::load(const Item& pointer) {
  const Target target = find(pointer, Use::kRead);
  Scalars values = zeros_of(e_, module_, pointer.layout.type);
  for (const Run& run : runs_of(pointer.layout)) {
    const std::vector<Value> words = load_words(target, run);
    const std::vector<Value> marks = load_marks(target, run);
    for (size_t next = 0; Scalar & value : std::span(values).subspan(run.first, run.count)) {
      value = {value.bits, value.is_float, {words[next]}, e_.merge(marks[next], target.mark)};
      if (value.bits == 64) value.word.high = words[++next];
      if (value.bits < 32)
        value.word.low = e_.op(Op::kAnd, value.word.low, uint32_t(low_bits(value.bits)));
      ++next;
    }
  }
  return values;
}

void Memory::store(const Item& pointer, const Scalars& values) {
  const Target target = find(pointer, Use::kWrite);
  const Mask lanes = e_.b.both(e_.real_lanes(), target.inside);
  e_.report_origin(target.mark, e_.b.all());
  for (const Run& run : runs_of(pointer.layout)) {
    std::vector<Value> words;
    std::vector<Value> marks;
    Value hash = e_.word(0);
    for (const Scalar& given : std::span(values).subspan(run.first, run.count)) {
      const Scalar value =
          target.storage == StorageClass::Workgroup ? spend(e_, given) : publish(e_, given, lanes);
      for (const Value word : {value.word.low, value.word.high}) {
        if (!word) continue;
        words.push_back(word);
        const Value mark = value.mark ? value.mark : e_.word(0);
        marks.push_back(run.bytes < 4 ? e_.op(Op::kMinU, mark, 1) : mark);
        hash = e_.op(Op::kMulAdd, hash, 0x01000193, word);
      }
    }
    watch(target, run, hash, lanes);
    e_.b.store(access_of(target, run), words, lanes);
    if (follows_marks(target)) e_.b.store(access_of(target, run, true), marks, lanes);
  }
}

Scalar Memory::atomic(const Item& pointer, AtomicRequest request) {
  Target target = find(pointer, request.op == spv::Op::OpAtomicLoad ? Use::kRead : Use::kWrite);
  const Run run{.bytes = request.data.bits / 8u};
  const Mask lanes = e_.b.both(e_.real_lanes(), target.inside);
  const bool replaces =
      request.op == spv::Op::OpAtomicStore || request.op == spv::Op::OpAtomicExchange;
  const Value old_mark = load_marks(target, run)[0];
  e_.report_origin(target.mark, e_.b.all());
  request.data = publish(e_, request.data, lanes);
  if (request.comparand.word.low) request.comparand = publish(e_, request.comparand, lanes);
  target.location.bytes = run.bytes;
  Scalar old = run_atomic(e_, monitor_, request, target.site, target.location, lanes,
                          [&](const emu::lanes::AtomicOperands& operands, Mask now) {
                            return e_.b.atomic(target.access, operands, now);
                          });
  if (replaces && follows_marks(target))
    e_.b.store(access_of(target, run, true), std::vector(run.bytes / 4, e_.word(0)), lanes);
  old.mark = e_.merge(old_mark, target.mark);
  return old;
}

void Memory::clear_shared(const Item& pointer, Value local_index, uint32_t invocations) {
  const uint32_t words = divide_up(size_of(module_, pointer.layout), 4u);
  const Value zero = e_.word(0);
  for (uint32_t first = 0; first < words; first += invocations) {
    const Value word = e_.op(Op::kAdd, local_index, first);
    const Mask lanes = e_.b.both(e_.b.active(), e_.compare(Compare::kLtU, word, words));
    const Value offset = e_.op(Op::kShlAdd, word, 2, pointer.parts[kPosition].word.low);
    for (const int32_t region : {0u, shared_.bytes})
      e_.b.store({.space = Space::kShared, .offset = offset, .immediate = region}, {&zero, 1},
                 lanes);
  }
}

}  // namespace lockstep::harness::referee
