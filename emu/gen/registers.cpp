// Rows and their broadcast copies, flags, and channel masks. Operands are in regions.cpp.
#include "emu/gen/registers.h"

#include "support/error.h"

namespace lockstep::emu::gen {
namespace {

constexpr unsigned kAllLanes = 0xFF;
constexpr unsigned kFlagBytes = 4;

}  // namespace

RegisterFile::RegisterFile(lanes::Builder& builder, const Program& program)
    : b_(builder),
      program_(program),
      grfs_(b_.vectors(kGrfCount, [](unsigned i) { return fmt::format("r{}", i); })),
      others_(b_.vectors(kRowCount - kGrfCount,
                         [](unsigned i) -> std::string {
                           return std::array{"a0", "acc0", "acc1", "sr0", "cr0"}[i];
                         })),
      accumulator_high_(b_.vectors(2)),
      copies_(b_.vectors(kRowCount * kRowDwords)) {
  for (unsigned i = 0; i < flag_bytes_.size(); ++i) {
    flag_bytes_[i] = b_.mask_register(
        fmt::format("f{}.{}[{}:{}]", i / kFlagBytes, i / 2 % 2, i % 2 * 8 + 7, i % 2 * 8));
  }
  current_at_branches_.set();
  find_scalar_sources();
}

void RegisterFile::find_scalar_sources() {
  for (uint32_t index = 0; index < program_.size(); ++index) {
    const Instruction& in = program_[index];
    if (!in.is_alu()) continue;
    for (unsigned i = 0; i < in.source_count(); ++i) {
      const Operand& source = in.src[i];
      const std::optional<unsigned> start = row_address(source);
      if (!start || (in.exec_size != 1 && !source.region.is_scalar())) continue;
      const unsigned dwords = in.opcode == Opcode::kPln ? 4 : divide_up(size_of(source.type), 4);
      const unsigned end = std::min<unsigned>(*start / 4 + dwords, read_as_scalar_.size());
      for (unsigned dword = *start / 4; dword < end; ++dword) read_as_scalar_.set(dword);
    }
  }
}

Value RegisterFile::row(unsigned index) const {
  return index < kGrfCount ? grfs_[index] : others_[index - kGrfCount];
}

Value RegisterFile::grf(unsigned number) const {
  if (number >= kGrfCount) invalid("it reaches past r127");
  return grfs_[number];
}

Value RegisterFile::dword(unsigned row_index, unsigned index) {
  const Value whole = row(row_index);
  if (const std::optional<unsigned> first = uniform_in_row_[row_index]) {
    return b_.uniform(*first + index);
  }
  const unsigned place = row_index * kRowDwords + index;
  if (copy_is_current_[place]) return copies_[place];
  return b_.permute(whole, [&](unsigned) { return index; });
}

// `lanes` are those that `under` can hold, and with `unmasked` it holds them all.
void RegisterFile::write_row(unsigned index, Value value, Mask under, unsigned lanes, bool unmasked,
                             bool same_in_all_lanes) {
  uniform_in_row_[index].reset();
  forget_strided(index, lanes);
  const bool is_accumulator = index == kAccumulatorRow || index == kAccumulatorRow + 1;
  b_.write(row(index), value, under);
  for_each_bit(lanes, [&](unsigned lane) {
    const unsigned place = index * kRowDwords + lane;
    copy_is_current_[place] = unmasked && read_as_scalar_[place] && !is_accumulator;
    if (!copy_is_current_[place]) return;
    const Value copy =
        same_in_all_lanes ? value : b_.permute(row(index), [&](unsigned) { return lane; });
    b_.write(copies_[place], copy, b_.all());
  });
}

void RegisterFile::write_grf(unsigned number, Value value, Mask under) {
  grf(number);
  write_row(number, value, under, kAllLanes, under == b_.all(), false);
}

void RegisterFile::initialize(unsigned row_index, Value value) {
  write_row(row_index, value, b_.all(), kAllLanes, true, false);
}

void RegisterFile::initialize(unsigned row_index, const std::array<Value, kRowDwords>& dwords) {
  const Value zero = b_.constant(0);
  write_row(row_index, zero, b_.all(), kAllLanes, true, true);
  for (unsigned lane = 0; lane < kRowDwords; ++lane) {
    if (!dwords[lane]) continue;
    write_row(row_index, dwords[lane], b_.mask_constant(1 << lane), 1 << lane, true, true);
  }
}

void RegisterFile::initialize_from_uniforms(unsigned row_index, unsigned first_uniform) {
  const Value indices = b_.lane_constant([&](unsigned lane) { return first_uniform + lane; });
  b_.write(grf(row_index), b_.uniform_at(indices), b_.all());
  for (unsigned lane = 0; lane < kRowDwords; ++lane) {
    const unsigned place = row_index * kRowDwords + lane;
    copy_is_current_[place] = read_as_scalar_[place];
    if (read_as_scalar_[place])
      b_.write(copies_[place], b_.uniform(first_uniform + lane), b_.all());
  }
  uniform_in_row_[row_index] = first_uniform;
}

void RegisterFile::pass_branch() {
  current_at_branches_ &= copy_is_current_;
  leave_block();
}

void RegisterFile::pass_label(bool branches_pending) {
  leave_block();
  copy_is_current_ &= current_at_branches_;
  if (!branches_pending) current_at_branches_.set();
}

void RegisterFile::enter_loop(uint32_t first, uint32_t last) {
  for (uint32_t index = first; index <= last; ++index) {
    const Instruction& in = program_[index];
    const auto [start, count] =
        in.dst.indirect ? std::pair{0u, kGrfCount} : program_.written_rows(index);
    const bool keeps_copies = in.no_mask && in.predicate == Predicate::kNone && in.is_alu() &&
                              !in.dst.indirect && in.dst.write_mask == kFullWriteMask;
    for (unsigned row = start; row < start + count; ++row) {
      uniform_in_row_[row].reset();
      if (keeps_copies) continue;
      for (unsigned lane = 0; lane < kRowDwords; ++lane) {
        copy_is_current_.reset(row * kRowDwords + lane);
      }
    }
  }
}

Mask RegisterFile::flag_byte(const Instruction& in, unsigned plane) const {
  return flag_bytes_[in.flag / 2 * kFlagBytes + (in.flag % 2 * 2 + plane) % kFlagBytes];
}

Mask RegisterFile::own_lanes(const Chunk& chunk) {
  if (chunk.size() == kRowDwords) return b_.all();
  return b_.mask_constant(low_bits(chunk.size()) << chunk.in.first_channel % kRowDwords);
}

Mask RegisterFile::move_mask(Mask mask, const std::function<unsigned(unsigned)>& from) {
  if (mask == b_.all()) return mask;
  const Value zero = b_.constant(0);
  const Value moved = b_.permute(b_.select(mask, b_.constant(1), zero), from);
  return b_.compare(lanes::Compare::kNe, moved, zero);
}

Mask RegisterFile::repeat_across_row(const Chunk& chunk, Mask mask) {
  if (chunk.size() == kRowDwords) return mask;
  if (chunk.size() == 1) return b_.any(b_.both(mask, own_lanes(chunk)));
  const unsigned first = chunk.in.first_channel % kRowDwords;
  return move_mask(mask, [&](unsigned lane) { return first + lane % chunk.size(); });
}

Mask RegisterFile::enabled(const Chunk& chunk) {
  if (chunk.in.no_mask) return b_.all();
  if (chunk.plane() >= b_.shape().planes) return b_.none();
  return repeat_across_row(chunk, b_.active(chunk.plane()));
}

Mask RegisterFile::predicate(const Chunk& chunk) {
  const Instruction& in = chunk.in;
  if (in.predicate == Predicate::kNone) return b_.all();
  const unsigned control = static_cast<unsigned>(in.predicate);
  Mask result = flag_byte(in, chunk.plane());
  if (in.predicate != Predicate::kNormal) {
    if (in.predicate < (in.is_align16() ? Predicate::kAny4H : Predicate::kAny2H)) {
      unsupported("this predicate control");
    }
    // "All" is no bit clear.
    const bool wants_all = control % 2 == 1;
    const unsigned group = 1u << (control / 2 - 1);
    const unsigned planes = divide_up(group, kRowDwords);
    Mask found = b_.none();
    for (unsigned i = 0; i < planes; ++i) {
      const Mask bits = flag_byte(in, chunk.plane() / planes * planes + i);
      found = b_.either(found, wants_all ? b_.invert(bits) : bits);
    }
    found = b_.any(found, std::min(group, kRowDwords));
    result = wants_all ? b_.invert(found) : found;
  }
  return repeat_across_row(chunk, in.invert_predicate ? b_.invert(result) : result);
}

void RegisterFile::write_flag(const Chunk& chunk, Mask value, Mask under) {
  b_.write(flag_byte(chunk.in, chunk.plane()), value, b_.both(under, own_lanes(chunk)));
}

Value RegisterFile::channel_bits(const std::function<Mask(unsigned plane)>& mask) {
  Value bits = b_.ballot(mask(0));
  for (unsigned plane = 1; plane < b_.shape().planes; ++plane) {
    bits = b_.op(Op::kShlOr, b_.ballot(mask(plane)), b_.constant(plane * kRowDwords), bits);
  }
  return bits;
}

Value RegisterFile::read_special(const Chunk& chunk, const Operand& source) {
  const unsigned bytes = size_of(source.type);
  const bool is_scalar = chunk.in.exec_size == 1 || source.region.is_scalar();
  if (source.is(Arf::kFlag) && is_scalar && source.byte + bytes <= kFlagBytes) {
    const unsigned first = (source.reg & 0xF) * kFlagBytes + source.byte;
    Value bits = b_.ballot(flag_bytes_[first]);
    for (unsigned i = 1; i < bytes; ++i) {
      bits = b_.op(Op::kShlOr, b_.ballot(flag_bytes_[first + i]), b_.constant(8 * i), bits);
    }
    return extract(bits, b_.constant(0), source.type);
  }
  if (source.is(Arf::kChannelEnable) && is_scalar && bytes <= 4) {
    const Value bits = channel_bits([&](unsigned plane) { return b_.active(plane); });
    const unsigned quarter = chunk.in.first_channel / kRowDwords * kRowDwords;
    return extract(b_.op(Op::kShrU, bits, b_.constant(quarter)), b_.constant(0), source.type);
  }
  unsupported("this use of an architecture register");
}

void RegisterFile::write_flag_register(const Chunk& chunk, const Operand& dst, Value value,
                                       Mask under) {
  if (chunk.in.exec_size != 1 || dst.byte + size_of(dst.type) > kFlagBytes) {
    unsupported("writing a flag register from more than one channel");
  }
  for (unsigned i = 0; i < size_of(dst.type); ++i) {
    const Mask bits = b_.mask_from_words({b_.op(Op::kShrU, value, b_.constant(8 * i))});
    b_.write(flag_bytes_[(dst.reg & 0xF) * kFlagBytes + dst.byte + i], bits, under);
  }
}

}  // namespace lockstep::emu::gen
