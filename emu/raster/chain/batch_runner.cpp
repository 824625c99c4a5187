#include "emu/raster/chain/batch_runner.h"

#include "emu/lanes/kernels/kernels.h"
#include "support/error.h"

namespace lockstep::emu::raster {

using lanes::Input;

void ChipMemory::reset(uint32_t bytes) {
  bytes_ = bytes;
  const size_t words = bytes / 4 + lanes::Arena::kPaddingWords;
  if (words_.size() < words) words_.resize(words);
  lanes::fill_words(words_.data(), words, lanes::kPoison);
}

uint32_t& ChipMemory::at(uint32_t byte, uint32_t word) {
  if (uint64_t{byte} / 4 + word >= bytes_ / 4)
    invalid("a vertex or a level lies outside on-chip memory");
  return words_[byte / 4 + word];
}

BatchRunner::BatchRunner(const Device& device, StageRun& run, const Geometry& geometry)
    : run_(run),
      linkage_(run.interface().linkage ? *run.interface().linkage : Linkage()),
      first_instance_(geometry.first_instance),
      traced_stage_(device.options.trace ? device.options.trace->stage : isa::Stage::kCompute),
      worker_(run.add_worker()),
      group_(worker_,
             [this](unsigned wave, unsigned index) {
               const size_t lane =
                   std::min<size_t>(wave * interface().shape.row_lanes + index, lanes_.size() - 1);
               return Invocation{interface().stage, id_of(lanes_[lane], interface().stage), wave,
                                 index};
             }),
      fetch_(run, group_, device.memory, geometry) {
  LOCKSTEP_ASSERT(interface().shape.planes == 1);
}

std::array<uint32_t, 3> BatchRunner::id_of(const Lane& lane, isa::Stage stage) const {
  const uint32_t instance = first_instance_ + lane[Input::kInstance];
  switch (stage) {
    case isa::Stage::kVertex: return {lane[Input::kVertexIndex], instance};
    case isa::Stage::kEvaluation: return {lane[Input::kPatchIndex], lane.point, instance};
    default:
      return {lane[Input::kPrimitiveIndex], lane[Input::kInvocation],
              first_instance_ + lane.consumer_instance};
  }
}

void BatchRunner::start() {
  lanes::LaneSet launched{};
  for (unsigned n = 0; n < lanes_.size(); ++n) {
    if (lanes_[n].is_live) lanes::add_position(launched, n);
    fetch_.indices[n] = lanes_[n][Input::kVertexIndex];
    fetch_.instances[n] = lanes_[n][Input::kInstance];
  }
  for (const lanes::Port& port : run_.program().inputs) {
    std::ranges::transform(lanes_, group_.rows(port),
                           [&](const Lane& lane) { return lane[static_cast<Input>(port.id)]; });
  }
  fetch_.run(launched);
  worker_.emissions.clear();
  group_.start(launched, launched);
  if (run_.traced() == nullptr) return;
  const auto traced = std::ranges::find_if(lanes_, [&](const Lane& lane) {
    return lane.is_live && id_of(lane, traced_stage_) == *run_.traced();
  });
  const unsigned width = interface().shape.row_lanes;
  if (traced != lanes_.end())
    group_.trace((traced - lanes_.begin()) / width, (traced - lanes_.begin()) % width);
}

bool BatchRunner::run_group() {
  using Status = lanes::Group::Status;
  start();
  for (Status status = group_.run(); status != Status::kDone; status = group_.run()) {
    if (status == Status::kFailed) return false;
    if (status == Status::kAtBarrier) group_.release_barrier();
  }
  return true;
}

bool BatchRunner::run(std::span<const Lane> all, ChipMemory& memory, const Done& done) {
  // The waves of a patch meet at barriers, so they must be in one group.
  const size_t width = interface().stage == isa::Stage::kControl
                           ? lanes::kGroupLanes
                           : run_.waves_per_group() * interface().shape.row_lanes;
  memory.lend(group_.arena(lanes::Space::kShared));
  run_.run_tasks(1, 1, [&](unsigned, uint64_t) {
    for (size_t first = 0; first < all.size(); first += width) {
      lanes_ = all.subspan(first, std::min(width, all.size() - first));
      ++worker_.order;
      if (!run_group()) return run_.fail(worker_.order);
      done(first, lanes_.size());
    }
  });
  return !run_.failed();
}

}  // namespace lockstep::emu::raster
