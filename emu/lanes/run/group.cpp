#include "emu/lanes/run/group.h"

#include <algorithm>

#include "emu/lanes/jit/tiers.h"
#include "emu/lanes/kernels/float_mode.h"
#include "emu/lanes/kernels/kernels.h"
#include "support/error.h"

namespace lockstep::emu::lanes {
namespace {

// A wave that spins on memory must let the others run. A long turn seldom breaks a group up.
constexpr uint64_t kInstructionsPerTurn = 1 << 17;

}  // namespace

Group::Group(Worker& worker, Reporter::Identify identify)
    : worker_(worker),
      program_(worker.program),
      reporter_(worker, frame_, std::move(identify)),
      tracer_(worker, frame_, reporter_),
      storage_(new uint32_t[program_.words + 2 * kScalarWords]),
      masks_(program_.masks) {
  void* words = storage_.get();
  size_t space = (program_.words + 2 * kScalarWords) * sizeof(uint32_t);
  frame_ = {.words = static_cast<uint32_t*>(std::align(64, program_.words * 4, words, space)),
            .masks = masks_.data(),
            .row_lanes = program_.shape.row_lanes,
            .listening = !worker.listeners.empty(),
            .program = &program_,
            .group = this};
  std::fill_n(frame_.words, program_.words, 0);
  fill_constants();
  make_scratch();
}

void Group::fill_constants() {
  for (const auto& [offset, bits] : program_.constants) {
    std::fill_n(frame_.words + offset, kScalarWords, bits);
  }
  for (const auto& [offset, index] : program_.uniforms) {
    const uint32_t bits = index < worker_.uniforms.size() ? worker_.uniforms[index] : 0;
    std::fill_n(frame_.words + offset, kScalarWords, bits);
  }
  for (const auto& [offset, words] : program_.lane_constants) {
    for (unsigned lane = 0; lane < kGroupLanes; lane += words.size()) {
      std::ranges::copy(words, frame_.words + offset + lane);
    }
  }
}

void Group::make_scratch() {
  const uint32_t lane_bytes = align_up(worker_.lane_scratch_bytes, 4u);
  const uint32_t wave_bytes = align_up(worker_.wave_scratch_bytes, 4u);
  if (lane_bytes == 0 && wave_bytes == 0) return;
  const uint64_t for_lanes = uint64_t{lane_bytes} * kGroupLanes;
  const uint64_t bytes = for_lanes + uint64_t{wave_bytes} * max_waves(program_.shape);
  if (bytes >= uint64_t{1} << 30) unsupported("the launch state asks for too much scratch memory");
  scratch_.resize(bytes / 4 + Arena::kPaddingWords);

  Arena& lanes = arena(Space::kLaneScratch);
  Arena& waves = arena(Space::kWaveScratch);
  lanes = {reinterpret_cast<uint8_t*>(scratch_.data()), lane_bytes};
  waves = {lanes.base + for_lanes, wave_bytes};
  for (unsigned lane = 0; lane < kGroupLanes; ++lane) {
    lanes.slice_of_lane[lane] = 4 * lane;
    waves.slice_of_lane[lane] = lane / frame_.row_lanes * wave_bytes;
  }
}

void Group::write_uniform(uint32_t index, uint32_t word) {
  if (index >= worker_.uniforms.size())
    invalid("writes constant {}, which is past the last", index);
  worker_.uniforms[index] = word;
  for (const Program::Splat& uniform : program_.uniforms) {
    if (uniform.word == index) std::fill_n(frame_.words + uniform.offset, kScalarWords, word);
  }
}

template <unsigned kPlanes>
[[gnu::always_inline]] inline void Group::enter(const LaneBits* lanes) {
  LaneBits any{};
  for (unsigned plane = 0; plane < kPlanes; ++plane) {
    masks_[kActiveMasks + plane] = lanes[plane];
    any = any | lanes[plane];
  }
  frame_.running = spread(any, frame_.row_lanes);
  // A set byte in each chunk stands for eight lanes, and the multiply sums the bytes.
  constexpr uint64_t kByteStarts = 0x0101010101010101;
  uint64_t bytes = 0;
  for (const uint64_t chunk : frame_.running) bytes += chunk & kByteStarts;
  running_waves_ = (bytes * kByteStarts >> 56) * 8 >> std::countr_zero(frame_.row_lanes);
}

void Group::start(const LaneSet& launched, const LaneSet& covered, uint32_t block) {
  fill_words(frame_.words + program_.first_poisoned_word,
             program_.end_poisoned_word - program_.first_poisoned_word, kPoison);
  fill_words(scratch_.data(), scratch_.size(), kPoison);
  std::ranges::copy(program_.masks, masks_.begin());
  std::ranges::copy(covered, &masks_[kCoverageMasks]);
  ready_.clear();
  held_.clear();
  resting_.clear();
  ready_.add(block, launched.data());
  instructions_ = 0;
  next_check_ = std::min(kInstructionsPerTurn, worker_.max_instructions);
  failed_ = false;
  frame_.skipped_steps = 0;

  enter<kMaxPlanes>(launched.data());
  worker_.waves += running_waves_;
  if (frame_.listening) {
    counts_.order = worker_.order;
    counts_.waves = running_waves_;
    counts_.blocks.assign(program_.blocks.size(), {});
  }
  tracer_.start();
}

LaneSet Group::coverage() const {
  LaneSet lanes;
  std::copy_n(&masks_[kCoverageMasks], kMaxPlanes, lanes.begin());
  return lanes;
}

[[gnu::always_inline]] inline bool Group::execute(uint32_t index) {
  const Block& block = program_.blocks[index];
  if (block.float_mode && *block.float_mode != frame_.float_mode) {
    set_float_mode(frame_, *block.float_mode);
  }
  std::span<const Step> steps(program_.steps.data() + block.first_step,
                              block.end_step - block.first_step);
  if (worker_.runs_before_compiling && !steps.empty())
    steps = program_.tiers->steps(index, *worker_.runs_before_compiling);
  const Step* step = steps.data();
  const Step* const end = step + steps.size();
  try {
    for (; step != end; step += 1 + std::exchange(frame_.skipped_steps, 0))
      step->kernel(*step, frame_);
    return true;
  } catch (const Fault& thrown) {
    reporter_.report_fault(*step, thrown);
  } catch (const Error& error) {
    const auto chunk = std::ranges::max_element(frame_.running) - frame_.running.begin();
    reporter_.report_fault(*step,
                           {"code.fault", error.what(), first_lane(chunk, frame_.running[chunk])});
  }
  return false;
}

// Sends the active lanes of a branch their ways, and returns the block of those that stay active.
template <unsigned kPlanes>
[[gnu::always_inline]] inline uint32_t Group::split(uint32_t block) {
  const Block& branch = program_.blocks[block];
  LaneBits taken[kPlanes];
  LaneBits left[kPlanes];
  LaneBits any_taken{};
  LaneBits any_left{};
  for (unsigned plane = 0; plane < kPlanes; ++plane) {
    taken[plane] = masks_[kActiveMasks + plane] & masks_[branch.taken[plane]];
    left[plane] = masks_[kActiveMasks + plane] & ~masks_[branch.taken[plane]];
    any_taken = any_taken | taken[plane];
    any_left = any_left | left[plane];
  }
  if (is_empty(any_left)) return branch.target;
  if (is_empty(any_taken) || branch.target == block + 1) return block + 1;

  const bool backward = branch.target <= block;
  ready_.add<kPlanes>(backward ? block + 1 : branch.target, backward ? left : taken);
  enter<kPlanes>(backward ? taken : left);
  return backward ? branch.target : block + 1;
}

// Returns the block that the active lanes run next, unless they must queue for it.
template <unsigned kPlanes>
[[gnu::always_inline]] inline uint32_t Group::leave(uint32_t block) {
  uint32_t next = program_.blocks[block].target;
  switch (program_.blocks[block].exit) {
    case Exit::kEnd: return Queue::kNoBlock;
    case Exit::kBarrier:
      held_.add<kPlanes>(next, &masks_[kActiveMasks]);
      ready_.move_waves_to(held_, frame_.running);
      return Queue::kNoBlock;
    case Exit::kBranch: next = split<kPlanes>(block); break;
    case Exit::kJump: break;
  }
  if (instructions_ >= next_check_) return end_turn(next);
  if (next < ready_.earliest()) return next;
  ready_.add<kPlanes>(next, &masks_[kActiveMasks]);
  return Queue::kNoBlock;
}

// Ends the turn of the running waves, or the launch if they have run too long.
uint32_t Group::end_turn(uint32_t block) {
  if (instructions_ >= worker_.max_instructions) {
    reporter_.report_endless(block);
    failed_ = true;
    return Queue::kNoBlock;
  }
  next_check_ = std::min(instructions_ + kInstructionsPerTurn, worker_.max_instructions);
  resting_.add(block, &masks_[kActiveMasks]);
  ready_.move_waves_to(resting_, frame_.running);
  return Queue::kNoBlock;
}

template <unsigned kPlanes>
void Group::run_ready() {
  while (!ready_.empty() && !failed_) {
    uint32_t block = ready_.front().block;
    enter<kPlanes>(ready_.front().lanes.data());
    ready_.pop();
    do {
      worker_.block_runs[block] += running_waves_;
      if (frame_.listening) {
        ++counts_.blocks[block].visits;
        counts_.blocks[block].waves += running_waves_;
      }
      instructions_ += std::max(program_.blocks[block].instructions, 1u);
      failed_ = !execute(block);
    } while (!failed_ && (block = leave<kPlanes>(block)) != Queue::kNoBlock);
  }
}

Group::Status Group::run() {
  const ScopedFloatMode host_mode;
  frame_.float_mode = {};
  resting_.move_to(ready_);
  const unsigned planes = program_.shape.planes;
  planes == 1 ? run_ready<1>() : planes == 2 ? run_ready<2>() : run_ready<kMaxPlanes>();
  tracer_.finish_traced_instruction();
  if (failed_) return Status::kFailed;
  if (!resting_.empty()) return Status::kYielded;
  if (!held_.empty()) return Status::kAtBarrier;
  if (counts_.waves != 0) {
    for (AccessListener* listener : worker_.listeners) listener->on_group_end(counts_);
    counts_.waves = 0;
  }
  return Status::kDone;
}

bool Group::run_alone() {
  for (;; release_barrier()) {
    const Status status = run();
    if (status == Status::kDone || status == Status::kFailed) return status == Status::kDone;
  }
}

}  // namespace lockstep::emu::lanes
