#include "harness/referee/checks/launch.h"

#include <fmt/core.h>

#include <algorithm>

namespace lockstep::harness::referee {
namespace {

constexpr unsigned kLanes = 64;
constexpr size_t kMostDeferred = 4096;

uint32_t first_invocation(const emu::lanes::HostLanes& host) {
  const unsigned lane = std::countr_zero(host.enabled);
  return host.in[kInvocation][lane] - lane;
}

uint16_t hash_of(uint32_t value) { return value * 0x9e3779b1u >> 17; }

bool overlap(std::span<const uint8_t> one, std::span<const uint8_t> other) {
  return one.data() < other.data() + other.size() && other.data() < one.data() + one.size();
}

std::span<uint8_t> bytes_of(const Descriptor& descriptor, const emu::Memory& memory) {
  const auto& [buffer, image, sampler] = descriptor;
  const std::span<uint8_t> bytes = memory.find(image ? image->address : buffer.address);
  return bytes.first(std::min<uint64_t>(bytes.size(), image ? image->layout.bytes : buffer.bytes));
}

std::string at_line(uint32_t line) { return line == 0 ? "" : fmt::format(" at line {}", line); }

const char* noun(Use use) {
  return use == Use::kRead ? "read" : use == Use::kWrite ? "write" : "atomic access";
}

}  // namespace

Monitor::Launch::Launch(const Monitor& monitor, const emu::Memory& memory, const emu::Grid& grid)
    : monitor_(monitor),
      memory_(memory),
      grid_(grid),
      finder_(monitor.numbering_, monitor.sites_, monitor.device_shift_) {}

// It waits for the first access, since every stage's descriptors are bound by then.
void Monitor::Launch::find_written() {
  std::vector<const Monitor*> stages = monitor_.other_stages_;
  stages.push_back(&monitor_);
  std::vector<std::span<uint8_t>> written;
  for (const Monitor* stage : stages) {
    const Resources& resources = stage->resources_;
    if (resources.writes_anywhere) return;
    for (uint32_t i = 0; i < resources.entries.size(); ++i) {
      if (!resources.entries[i].is_written) continue;
      if (resources.entries[i].is_array) return;
      written.push_back(bytes_of(resources.find(i, 0), memory_));
    }
  }
  written_ = std::move(written);
}

void Monitor::Launch::number(const HostLanes& host) {
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    host.out[0][lane] = ids_.size();
    ids_.push_back({host.in[0][lane], host.in[1][lane]});
  }
}

std::array<uint32_t, 3> Monitor::Launch::id_of(uint32_t invocation) const {
  if (monitor_.shape_.stage != isa::Stage::kCompute)
    return {ids_[invocation][0], ids_[invocation][1]};
  uint32_t workgroup = monitor_.numbering_.workgroup(invocation);
  uint32_t local = invocation & low_bits(monitor_.numbering_.workgroup_shift);
  std::array<uint32_t, 3> id{};
  for (unsigned axis = 0; axis < 3; ++axis) {
    const uint32_t size = monitor_.shape_.workgroup_size[axis];
    id[axis] = (grid_.base[axis] + workgroup % grid_.count[axis]) * size + local % size;
    workgroup /= grid_.count[axis];
    local /= size;
  }
  return id;
}

// No more workgroups run at once than a group has waves.
Monitor::Launch::Workgroup& Monitor::Launch::workgroup_of(uint32_t invocation) {
  const uint32_t number = monitor_.numbering_.workgroup(invocation);
  Workgroup& workgroup = workgroups_[number % workgroups_.size()];
  if (workgroup.number == number) return workgroup;
  workgroup.number = number;
  workgroup.meeting = {};
  workgroup.since = ++time_;
  workgroup.only_use.reset();
  workgroup.deferred.clear();
  workgroup.cells.resize((monitor_.shape_.shared_bytes >> monitor_.shared_shift_) + 1);
  return workgroup;
}

const Monitor::Launch::Watched& Monitor::Launch::watched(uint32_t entry, uint32_t element) {
  if (watched_.empty()) find_written();
  const auto [known, is_new] = watched_.try_emplace(uint64_t{entry} << 32 | element);
  if (!is_new) return known->second;
  const Descriptor descriptor = monitor_.resources_.find(entry, element);
  const std::span<uint8_t> bytes = bytes_of(descriptor, memory_);
  if (written_ &&
      std::ranges::none_of(*written_, [&](auto other) { return overlap(bytes, other); }))
    return known->second;
  known->second.bytes = bytes;
  if (descriptor.image)
    known->second.surface = {*descriptor.image, memory_.find(descriptor.image->address)};
  if (descriptor.buffer.format) known->second.surface = {descriptor.buffer, bytes};
  return known->second;
}

uint64_t Monitor::Launch::locate(const HostLanes& host, Location::Kind kind, Places& places,
                                 uint32_t& bytes) {
  const uint32_t* const low = host.in[kBaseLow];
  const uint32_t* const high = host.in[kBaseHigh];
  const uint32_t* const offsets = host.in[kOffset];
  uint64_t found = 0;
  if (kind == Location::Kind::kAddress) {
    for_each_bit(host.enabled, [&](unsigned lane) {
      const uint64_t address =
          ((low[lane] | uint64_t{high[lane]} << 32) + offsets[lane]) & emu::Memory::kAddressMask;
      if (address - last_range_.first >= last_range_.bytes.size())
        last_range_ = memory_.range(isa::GpuAddress{address});
      if (last_range_.bytes.empty()) return;
      places[lane] = &last_range_.bytes[address - last_range_.first];
      found |= uint64_t{1} << lane;
    });
    return found;
  }
  for (uint64_t rest = host.enabled; rest != 0;) {
    const unsigned first = std::countr_zero(rest);
    uint32_t differs = 0;
    for (unsigned lane = 0; lane < kLanes; ++lane)
      differs |= (low[lane] ^ low[first]) | (high[lane] ^ high[first]);
    uint64_t same = rest;
    for_each_bit(differs != 0 ? rest : 0, [&](unsigned lane) {
      if (low[lane] != low[first] || high[lane] != high[first]) same &= ~(uint64_t{1} << lane);
    });
    rest &= ~same;
    const Watched& target = watched(low[first], high[first]);
    if (target.bytes.empty()) continue;
    if (kind == Location::Kind::kDescriptor) {
      for_each_bit(same,
                   [&](unsigned lane) { places[lane] = target.bytes.data() + offsets[lane]; });
    } else {
      std::array<uint32_t, kLanes> texels;
      same = emu::texture::locate(target.surface,
                                  {.x = offsets,
                                   .y = host.in[kOffset + 1],
                                   .slice = host.in[kOffset + 2],
                                   .sample = host.in[kOffset + 3]},
                                  same, texels.data());
      for_each_bit(same, [&](unsigned lane) { places[lane] = target.surface.base + texels[lane]; });
      bytes = target.surface.format.bytes;
    }
    found |= same;
  }
  return found;
}

void Monitor::Launch::access(const HostLanes& host, uint16_t site, Location::Kind kind,
                             uint32_t bytes) {
  if (kind == Location::Kind::kShared) return access_shared(host, site, bytes);
  const Use use = monitor_.sites_[site].use;
  const bool saves = monitor_.is_dry_run_ && (use == Use::kWrite || use == Use::kAtomicWrite);
  Places places;
  const uint64_t lanes = locate(host, kind, places, bytes);
  const uint32_t tracked = kind == Location::Kind::kTexel ? 1 : bytes;
  for_each_bit(lanes, [&](unsigned lane) {
    if (saves) journal.save(places[lane], bytes);
    const Access access{host.in[kInvocation][lane], time_, site, hash_of(host.in[kValue][lane])};
    for (uint32_t at = 0; at < tracked; at += 1 << monitor_.device_shift_) {
      finder_.note(finder_.cell_at(places[lane] + at), use, access);
      for (const Monitor* other : monitor_.other_stages_)
        check_stage(*other, host, lane, places[lane] + at, access);
    }
    if (!finder_.races.empty()) report_races(host, lane);
  });
}

inline void Monitor::Launch::note_shared(Workgroup& workgroup, Use use, Access access,
                                         uint32_t offset, uint32_t bytes) {
  const uint64_t end = std::min<uint64_t>(uint64_t{offset} + bytes, monitor_.shape_.shared_bytes);
  for (uint64_t at = offset; at < end; at += 1 << monitor_.shared_shift_)
    finder_.note(workgroup.cells[at >> monitor_.shared_shift_], use, access, workgroup.since);
}

void Monitor::Launch::note_deferred(Workgroup& workgroup) {
  for (const Deferred& each : workgroup.deferred) {
    for_each_bit(each.lanes, [&](unsigned lane) {
      note_shared(workgroup, monitor_.sites_[each.site].use,
                  {each.first_invocation + lane, each.time, each.site}, each.offsets[lane],
                  each.bytes);
    });
  }
  workgroup.deferred.clear();
}

void Monitor::Launch::access_shared(const HostLanes& host, uint16_t site, uint32_t bytes) {
  const Use use = monitor_.sites_[site].use;
  const uint32_t first = first_invocation(host);
  Workgroup& workgroup = workgroup_of(first);
  workgroup.last_access = time_;
  workgroup.only_use = workgroup.only_use.value_or(use) == use ? use : Use::kWrite;
  if (workgroup.only_use != Use::kWrite && workgroup.deferred.size() < kMostDeferred) {
    workgroup.deferred.push_back({first, time_, site, bytes, host.enabled});
    std::copy_n(host.in[kOffset], kLanes, workgroup.deferred.back().offsets.begin());
    return;
  }
  note_deferred(workgroup);
  for_each_bit(host.enabled, [&](unsigned lane) {
    note_shared(workgroup, use, {first + lane, time_, site, hash_of(host.in[kValue][lane])},
                host.in[kOffset][lane], bytes);
    if (!finder_.races.empty()) report_races(host, lane);
  });
}

std::string Monitor::Launch::remedy_for(const Race& race) {
  const Site& site = monitor_.sites_[race.later.site];
  const Numbering& numbering = monitor_.numbering_;
  if (race.is_benign) return "let one invocation write it, or make the accesses atomic";
  if (race.lacks_coherence)
    return "declare it coherent, so that other workgroups see what is written";
  if (monitor_.shape_.stage != isa::Stage::kCompute)
    return "give each invocation its own place, or use atomics: nothing orders those of a draw";
  if (numbering.workgroup(race.earlier.invocation) != numbering.workgroup(race.later.invocation)) {
    return "no barrier orders workgroups: give each its own place, use atomics, or split the work "
           "into two dispatches";
  }
  if (race.earlier.time < workgroup_of(race.later.invocation).meeting.last_time) {
    constexpr std::array kFences{"Shared", "Buffer", "Image"};
    return fmt::format(
        "the barrier between them does not cover this memory: put memoryBarrier{}() before it",
        kFences[static_cast<size_t>(site.storage)]);
  }
  if (race.earlier.site == race.later.site)
    return "give each invocation its own place, or use an atomic";
  return site.storage == Storage::kShared ? "put barrier() between them"
                                          : "put memoryBarrier() and barrier() between them";
}

void Monitor::Launch::report(const HostLanes& host, unsigned lane, const Race& race,
                             const Launch& earlier) {
  constexpr char kRule[] = "memory.race";
  const isa::Stage stage = earlier.monitor_.shape_.stage;
  const Site& site = monitor_.sites_[race.later.site];
  const Site& other = earlier.monitor_.sites_[race.earlier.site];
  const bool is_certain = stage == isa::Stage::kCompute && site.is_certain && other.is_certain &&
                          monitor_.numbering_.workgroup(race.earlier.invocation) ==
                              monitor_.numbering_.workgroup(race.later.invocation);
  const uint32_t place = site.place + (race.is_benign ? 1 : is_certain ? 2 : 0);
  if (!host.is_unreported(kRule, place)) return;
  const std::array other_id = earlier.id_of(race.earlier.invocation);
  // A device may shade a vertex more than once, and the shader cannot help that.
  const bool may_repeat = stage == isa::Stage::kVertex || stage == isa::Stage::kEvaluation;
  if (&earlier == this && may_repeat && other_id == id_of(race.later.invocation)) return;
  host.report(lane, {.advisory = race.is_benign,
                     .rule = kRule,
                     .offset = place,
                     .message = fmt::format(
                         "this {} of {} races with the {}{} by {}{}", noun(site.use), site.name,
                         noun(other.use), at_line(other.line), name_of(stage, other_id),
                         race.is_benign ? ", though all store the same value" : ""),
                     .remedy = &earlier == this
                                   ? remedy_for(race)
                                   : "nothing orders the memory accesses of a draw's stages: pass "
                                     "the value as an output, or use two draws"});
}

void Monitor::Launch::report_races(const HostLanes& host, unsigned lane) {
  for (const Race& race : finder_.races) report(host, lane, race, *this);
  finder_.races.clear();
}

void Monitor::Launch::check_stage(const Monitor& other, const HostLanes& host, unsigned lane,
                                  const uint8_t* byte, Access access) {
  const Use use = monitor_.sites_[access.site].use;
  const Access* earlier = other.launch_ ? other.launch_->finder_.find_conflict(byte, use) : nullptr;
  if (earlier == nullptr) return;
  const bool is_benign = use == Use::kWrite && other.sites_[earlier->site].use == Use::kWrite &&
                         earlier->value == access.value;
  report(host, lane, {*earlier, access, is_benign}, *other.launch_);
}

void Monitor::Launch::synchronize(const HostLanes& host, Location::Kind kind, bool reads) {
  std::array<bool, kStorageCount> matters{};
  for (size_t i = 0; i < kStorageCount; ++i)
    matters[i] = !finder_.ordering(Storage(i)).is_quiet(first_invocation(host));
  if (matters == decltype(matters){}) return;
  Places places;
  uint32_t bytes = 0;
  const bool is_shared = kind == Location::Kind::kShared;
  for_each_bit(is_shared ? host.enabled : locate(host, kind, places, bytes), [&](unsigned lane) {
    const uint32_t invocation = host.in[kInvocation][lane];
    const uint64_t location =
        is_shared
            ? ~(uint64_t{monitor_.numbering_.workgroup(invocation)} << 24 | host.in[kOffset][lane])
            : reinterpret_cast<uintptr_t>(places[lane]);
    for (size_t i = 0; i < kStorageCount; ++i) {
      if (matters[i])
        finder_.ordering(Storage(i))
            .atomic(invocation, location, reads, host.in[kValue][lane] != 0);
    }
  });
}

void Monitor::Launch::fence(const HostLanes& host, const Semantics& semantics) {
  ++time_;
  const uint32_t first = first_invocation(host);
  const unsigned subgroup_size = std::min(1u << monitor_.numbering_.subgroup_shift, kLanes);
  for (size_t i = 0; i < kStorageCount; ++i) {
    if (!semantics.storages[i]) continue;
    Ordering& ordering = finder_.ordering(Storage(i));
    for (unsigned lane = 0; semantics.releases && lane < kLanes; lane += subgroup_size) {
      if (extract_bits(host.enabled, lane, subgroup_size) != 0)
        ordering.fence(first + lane, time_, semantics.scope);
    }
    if (!monitor_.has_atomics_ || !monitor_.has_releases_[i]) continue;
    // Shared memory is seen by no other workgroup.
    const Scope scope = Storage(i) == Storage::kShared
                            ? std::min(semantics.scope, Scope::kWorkgroup)
                            : semantics.scope;
    for_each_bit(host.enabled, [&](unsigned lane) {
      if (semantics.acquires) ordering.acquire(first + lane);
      if (semantics.releases) ordering.release(first + lane, time_, scope);
    });
  }
}

void Monitor::Launch::arrive(const HostLanes& host, Scope scope, uint32_t place) {
  const uint32_t first = first_invocation(host);
  for (size_t i = 0; i < kStorageCount; ++i) {
    Ordering& ordering = finder_.ordering(Storage(i));
    const bool shares = monitor_.has_atomics_ && monitor_.has_releases_[i];
    for_each_bit(shares || scope == Scope::kSubgroup ? host.enabled : 0, [&](unsigned lane) {
      if (shares) ordering.share(first + lane, scope);
      if (scope == Scope::kSubgroup) ordering.pass_barrier(first + lane, scope);
    });
  }
  if (scope == Scope::kSubgroup) return;
  Meeting& meeting = workgroup_of(first).meeting;
  if (meeting.arrived == 0) meeting.place = place;
  meeting.is_split |= meeting.place != place;
  meeting.arrived += std::popcount(host.enabled);
}

// The engine lets a wave go on once no other can run, so by then all that will arrive have.
void Monitor::Launch::depart(const HostLanes& host) {
  constexpr char kRule[] = "barrier.incomplete";
  const uint32_t first = first_invocation(host);
  Workgroup& workgroup = workgroup_of(first);
  Meeting& meeting = workgroup.meeting;
  if (meeting.leaving == 0) {
    const auto [x, y, z] = monitor_.shape_.workgroup_size;
    if ((meeting.arrived != x * y * z || meeting.is_split) &&
        host.is_unreported(kRule, meeting.place)) {
      host.report(
          std::countr_zero(host.enabled),
          {.rule = kRule,
           .offset = meeting.place,
           .message =
               meeting.is_split
                   ? "some invocations of the workgroup wait at this barrier, and others at another"
                   : fmt::format("only {} of the workgroup's {} invocations reach this barrier",
                                 meeting.arrived, x * y * z),
           .remedy =
               "take it out of the branch, loop or early return that differs between invocations"});
    }
    meeting = {.leaving = meeting.arrived, .last_time = ++time_};
    for (size_t i = 0; i < kStorageCount; ++i)
      finder_.ordering(Storage(i)).pass_barrier(first, Scope::kWorkgroup);
    if (workgroup.last_access < finder_.ordering(Storage::kShared).last_barrier(first)) {
      workgroup.since = time_;
      workgroup.only_use.reset();
      workgroup.deferred.clear();
    }
  }
  meeting.leaving -= std::min<uint32_t>(meeting.leaving, std::popcount(host.enabled));
}

}  // namespace lockstep::harness::referee
