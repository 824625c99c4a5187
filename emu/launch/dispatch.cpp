#include "emu/launch/dispatch.h"

#include <algorithm>

#include "emu/lanes/kernels/kernels.h"
#include "emu/launch/stage_run.h"
#include "support/error.h"

namespace lockstep::emu {
namespace {

using lanes::Group;
using lanes::Input;
using Triple = std::array<uint32_t, 3>;

constexpr uint64_t kMaxWorkgroupSize = 2048;

// A batch is as many whole workgroups as one group of waves holds, or else one workgroup in
// several.
struct Plan {
  Plan(const StageRun& run, const Grid& grid)
      : shape(run.interface().shape),
        size(run.interface().workgroup_size),
        invocations(size[0] * size[1] * size[2]),
        waves_per_workgroup(divide_up(invocations, shape.wave_size())),
        waves_per_group(run.waves_per_group()),
        workgroups(uint64_t{grid.count[0]} * grid.count[1] * grid.count[2]),
        workgroups_per_batch(std::max(waves_per_group / waves_per_workgroup, 1u)),
        waves_per_batch(workgroups_per_batch * waves_per_workgroup),
        batches(divide_up(workgroups, workgroups_per_batch)) {}

  Triple local_id(uint32_t index) const {
    return {index % size[0], index / size[0] % size[1], index / size[0] / size[1]};
  }

  lanes::Shape shape;
  Triple size;
  uint32_t invocations;
  uint32_t waves_per_workgroup;
  uint32_t waves_per_group;
  uint64_t workgroups;
  uint32_t workgroups_per_batch;
  uint32_t waves_per_batch;
  uint64_t batches;
};

// Runs batches on one thread.
class BatchRunner {
 public:
  BatchRunner(StageRun& run, const Plan& plan, const Grid& grid)
      : run_(run), plan_(plan), grid_(grid), worker_(run.add_worker()) {}

  void run(uint64_t batch) {
    if (groups_.empty()) make_groups();
    worker_.order = batch;
    first_workgroup_ = batch * plan_.workgroups_per_batch;
    const uint32_t count =
        std::min<uint64_t>(plan_.workgroups_per_batch, plan_.workgroups - first_workgroup_);
    find_workgroup_ids(count);
    lanes::fill_words(shared_.data(), shared_.size(), lanes::kPoison);

    const bool whole = count == plan_.workgroups_per_batch && grid_.last_size == Triple{};
    for (unsigned g = 0; g < groups_.size(); ++g) {
      const lanes::LaneSet launched = whole ? whole_batch_[g] : launched_lanes(g, count, true);
      fill_workgroup_ids(g, count);
      groups_[g].start(launched, launched);
      if (run_.traced() != nullptr) find_traced(g, launched);
    }
    if (!run_groups(count)) run_.fail(batch);
  }

 private:
  unsigned waves_in(unsigned group, uint32_t workgroups) const {
    return std::min(plan_.waves_per_group,
                    workgroups * plan_.waves_per_workgroup - group * plan_.waves_per_group);
  }
  unsigned workgroup_of(unsigned group, unsigned wave) const {
    return (group * plan_.waves_per_group + wave) / plan_.waves_per_workgroup;
  }
  unsigned wave_in_workgroup(unsigned group, unsigned wave) const {
    return (group * plan_.waves_per_group + wave) % plan_.waves_per_workgroup;
  }
  unsigned local_index(unsigned group, unsigned wave, unsigned index) const {
    return wave_in_workgroup(group, wave) * plan_.shape.wave_size() + index;
  }

  Invocation identify(unsigned group, unsigned wave, unsigned index) const {
    const unsigned workgroup = workgroup_of(group, wave);
    Invocation invocation{.id = plan_.local_id(local_index(group, wave, index)), .lane = index};
    for (unsigned axis = 0; axis < 3; ++axis) {
      invocation.id[axis] += (grid_.base[axis] + ids_[workgroup][axis]) * plan_.size[axis];
    }
    invocation.wave =
        (first_workgroup_ + workgroup) * plan_.waves_per_workgroup + wave_in_workgroup(group, wave);
    return invocation;
  }

  template <class Visit>
  void for_each_invocation(unsigned group, uint32_t workgroups, const Visit& visit) const {
    for (unsigned wave = 0; wave < waves_in(group, workgroups); ++wave) {
      for (unsigned index = 0; index < plan_.shape.wave_size(); ++index) {
        visit(wave, index, lanes::position_of(plan_.shape, wave, index));
      }
    }
  }

  void make_groups() {
    const uint32_t slice_bytes = run_.interface().shared_bytes;
    const uint32_t slice_words = align_up(slice_bytes, 64u) / 4;
    if (slice_words != 0) {
      shared_.resize(slice_words * plan_.workgroups_per_batch + lanes::Arena::kPaddingWords);
    }
    ids_.resize(plan_.workgroups_per_batch);
    for (unsigned g = 0; g < divide_up(plan_.waves_per_batch, plan_.waves_per_group); ++g) {
      Group& group = groups_.emplace_back(
          worker_, [this, g](unsigned wave, unsigned index) { return identify(g, wave, index); });
      lanes::Arena& arena = group.arena(lanes::Space::kShared);
      arena = {reinterpret_cast<uint8_t*>(shared_.data()), slice_bytes};
      for (unsigned wave = 0; wave < waves_in(g, plan_.workgroups_per_batch); ++wave) {
        std::fill_n(&arena.slice_of_lane[wave * plan_.shape.row_lanes], plan_.shape.row_lanes,
                    4 * slice_words * workgroup_of(g, wave));
      }
      fill_local_ids(g);
      whole_batch_.push_back(launched_lanes(g, plan_.workgroups_per_batch, false));
    }
  }

  void fill_local_ids(unsigned g) {
    for (const lanes::Port& port : run_.program().inputs) {
      const auto input = static_cast<Input>(port.id);
      if (input < Input::kWaveInWorkgroup || input > Input::kLocalIndex) continue;
      uint32_t* const rows = groups_[g].rows(port);
      for_each_invocation(
          g, plan_.workgroups_per_batch, [&](unsigned wave, unsigned index, unsigned position) {
            const uint32_t local = local_index(g, wave, index);
            rows[position] =
                input == Input::kWaveInWorkgroup ? wave_in_workgroup(g, wave)
                : input == Input::kLocalIndex
                    ? local
                    : plan_.local_id(local)[port.id - static_cast<unsigned>(Input::kLocalX)];
          });
    }
  }

  void find_workgroup_ids(uint32_t count) {
    const uint64_t rows = first_workgroup_ / grid_.count[0];
    Triple id{static_cast<uint32_t>(first_workgroup_ % grid_.count[0]),
              static_cast<uint32_t>(rows % grid_.count[1]),
              static_cast<uint32_t>(rows / grid_.count[1])};
    for (uint32_t i = 0; i < count; ++i) {
      ids_[i] = id;
      for (unsigned axis = 0; axis < 3 && ++id[axis] == grid_.count[axis]; ++axis) id[axis] = 0;
    }
  }

  void fill_workgroup_ids(unsigned g, uint32_t count) {
    const unsigned lanes =
        std::min(plan_.waves_per_workgroup, plan_.waves_per_group) * plan_.shape.row_lanes;
    for (const lanes::Port& port : run_.program().inputs) {
      if (static_cast<Input>(port.id) > Input::kWorkgroupZ) continue;
      for (unsigned plane = 0; plane < plan_.shape.planes; ++plane) {
        uint32_t* const row = groups_[g].rows(port) + plane * lanes::kGroupLanes;
        for (uint32_t i = 0; i < count; ++i) {
          lanes::fill_words(row + i * lanes, lanes, grid_.base[port.id] + ids_[i][port.id]);
        }
      }
    }
  }

  bool is_cut_off(unsigned workgroup, uint32_t local) const {
    const Triple id = plan_.local_id(local);
    for (unsigned axis = 0; axis < 3; ++axis) {
      const bool partial =
          grid_.last_size[axis] != 0 && ids_[workgroup][axis] + 1 == grid_.count[axis];
      if (partial && id[axis] >= grid_.last_size[axis]) return true;
    }
    return false;
  }

  lanes::LaneSet launched_lanes(unsigned g, uint32_t count, bool may_be_partial) const {
    lanes::LaneSet launched{};
    for_each_invocation(g, count, [&](unsigned wave, unsigned index, unsigned position) {
      const uint32_t local = local_index(g, wave, index);
      if (local >= plan_.invocations ||
          (may_be_partial && is_cut_off(workgroup_of(g, wave), local)))
        return;
      lanes::add_position(launched, position);
    });
    return launched;
  }

  void find_traced(unsigned g, const lanes::LaneSet& launched) {
    for_each_invocation(
        g, plan_.workgroups_per_batch, [&](unsigned wave, unsigned index, unsigned position) {
          const bool is_launched = (lanes::chunk_of(launched, position) >> position % 64 & 1) != 0;
          if (is_launched && identify(g, wave, index).id == *run_.traced())
            groups_[g].trace(wave, index);
        });
  }

  // Whether a workgroup has some waves at the barrier, and others that never will be.
  bool find_stuck_barrier(uint32_t count) {
    std::pair<unsigned, unsigned> waiter;
    unsigned seen = 0;
    unsigned waiting = 0;
    for (unsigned g = 0; g < groups_.size(); ++g) {
      const lanes::LaneBits held = groups_[g].waves_at_barrier();
      for (unsigned wave = 0, waves = waves_in(g, count); wave < waves; ++wave) {
        if (lanes::has_lane(held, wave * plan_.shape.row_lanes) && waiting++ == 0)
          waiter = {g, wave};
        if (++seen < plan_.waves_per_workgroup) continue;
        if (waiting != 0 && waiting != seen) {
          groups_[waiter.first].report_stuck_barrier(waiter.second);
          return true;
        }
        seen = waiting = 0;
      }
    }
    return false;
  }

  // Once nothing can run, every wave that has not ended is at a barrier, so all may go on.
  bool run_groups(uint32_t count) {
    for (;;) {
      Group::Status status = Group::Status::kDone;
      for (Group& group : groups_) status = std::max(status, group.run());
      if (status == Group::Status::kDone) return true;
      if (status == Group::Status::kFailed || run_.failed_before(worker_.order)) return false;
      if (status == Group::Status::kYielded) continue;
      if (run_.interface().barrier_counts_ended_waves && find_stuck_barrier(count)) return false;
      for (Group& group : groups_) group.release_barrier();
    }
  }

  StageRun& run_;
  const Plan& plan_;
  const Grid& grid_;
  lanes::Worker& worker_;
  std::deque<Group> groups_;
  std::vector<lanes::LaneSet> whole_batch_;
  std::vector<uint32_t> shared_;
  uint64_t first_workgroup_ = 0;
  std::vector<Triple> ids_;  // Of the batch's workgroups, from the dispatch's base.
};

void run_batches(const Device& device, StageRun& run, const Grid& grid) {
  const Plan plan(run, grid);
  const unsigned threads =
      run.program().ordered ? 1 : std::min<uint64_t>(thread_count(device.options), plan.batches);
  std::deque<BatchRunner> runners;
  while (runners.size() < threads) runners.emplace_back(run, plan, grid);

  // Neighbouring batches tend to share cache lines, so a thread takes several at once.
  const uint64_t per_task =
      std::clamp<uint64_t>(plan.batches / (64 * std::max(threads, 1u)), 1, 64);
  run.run_tasks(threads, divide_up(plan.batches, per_task), [&](unsigned thread, uint64_t task) {
    const uint64_t end = std::min((task + 1) * per_task, plan.batches);
    for (uint64_t batch = task * per_task; batch < end && !run.failed_before(batch); ++batch) {
      runners[thread].run(batch);
    }
  });
}

}  // namespace

Outcome dispatch(const Device& device, const Launch& launch, const Grid& grid) {
  StageRun run(device, launch);
  run.guard([&] {
    const Triple size = run.interface().workgroup_size;
    const uint64_t invocations = uint64_t{size[0]} * size[1] * size[2];
    if (invocations == 0 || invocations > kMaxWorkgroupSize) {
      invalid("a workgroup cannot have {} invocations", invocations);
    }
    run_batches(device, run, grid);
  });
  return run.finish();
}

}  // namespace lockstep::emu
