#include "emu/gen/registers.h"

#include "support/error.h"

namespace lockstep::emu::gen {
namespace {

constexpr unsigned kAllLanes = 0xFF;

}  // namespace

RegisterFile::RegisterFile(lanes::Builder& builder, const Program& program)
    : b_(builder),
      program_(program),
      grfs_(b_.vectors(kGrfCount, [](unsigned i) { return fmt::format("r{}", i); })),
      others_(b_.vectors(kRowCount - kGrfCount,
                         [](unsigned i) -> std::string {
                           return std::array{"a0", "acc0", "acc1", "sr0", "cr0", "tm0"}[i];
                         })),
      accumulator_high_(b_.vectors(2)),
      copies_(b_.vectors(kRowCount * kRowDwords)) {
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

Value RegisterFile::read_indirect(Value address) {
  return b_.read_indexed(grfs_, b_.op(Op::kShrU, address, b_.constant(5)),
                         b_.op(Op::kExtractU, address, b_.constant(2), b_.constant(3)));
}

void RegisterFile::write_indirect(Value address, Value value, Mask under, Value bits) {
  b_.write_indexed(grfs_, b_.op(Op::kShrU, address, b_.constant(5)), value, under,
                   b_.op(Op::kExtractU, address, b_.constant(2), b_.constant(3)), bits);
  copy_is_current_.reset();
  uniform_in_row_.fill(std::nullopt);
  strided_.clear();
}

const RegisterFile::Strided* RegisterFile::find_strided(unsigned start) const {
  const auto known = std::ranges::find(strided_, start, &Strided::start);
  return known != strided_.end() ? &*known : nullptr;
}

void RegisterFile::forget_strided(unsigned row, unsigned lanes) {
  std::erase_if(strided_, [&](const Strided& known) {
    const unsigned first_row = known.start / kGrfBytes;
    const unsigned last_row = (known.start + kQwordBytes * (kRowDwords - 1)) / kGrfBytes;
    const unsigned own_lanes = 0x55 << known.start / 4 % 2;
    return row >= first_row && row <= last_row && (lanes & own_lanes) != 0;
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

}  // namespace lockstep::emu::gen
