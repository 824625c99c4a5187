#include "harness/referee/checks/monitor.h"

#include <fmt/core.h>

#include <algorithm>

#include "harness/referee/checks/launch.h"
#include "support/error.h"

namespace lockstep::harness::referee {
namespace {

using emu::lanes::HostLanes;

std::vector<Value> operands_of(Value invocation, const Location& location, Value value) {
  const auto [x, y, slice, sample] = location.offset;
  return {invocation, location.base.low, location.base.high, x, y, slice, sample, value};
}

}  // namespace

std::string name_of(isa::Stage stage, const std::array<uint32_t, 3>& id) {
  if (stage == isa::Stage::kVertex) return fmt::format("vertex {} of instance {}", id[0], id[1]);
  if (stage == isa::Stage::kFragment) return fmt::format("pixel {},{}", id[0], id[1]);
  if (stage == isa::Stage::kEvaluation) return fmt::format("a point of patch {}", id[0]);
  if (stage != isa::Stage::kCompute)
    return fmt::format("{} invocation {} of primitive {}", isa::name(stage), id[1], id[0]);
  return fmt::format("invocation {},{},{}", id[0], id[1], id[2]);
}

Monitor::Monitor(const Shape& shape, Resources& resources) : shape_(shape), resources_(resources) {
  const auto [x, y, z] = shape.workgroup_size;
  const bool is_compute = shape.stage == isa::Stage::kCompute;
  numbering_.subgroup_shift =
      std::countr_zero(is_compute ? shape.subgroup_size : std::min(shape.subgroup_size, 64u));
  numbering_.workgroup_shift =
      is_compute ? std::bit_width(std::max({x * y * z, shape.subgroup_size, 64u}) - 1)
                 : numbering_.subgroup_shift;
}

Monitor::~Monitor() = default;

void Monitor::begin(Emitter& e, Pair id) {
  if (!e.setting.checks) return;
  is_dry_run_ = e.setting.is_dry_run;
  Value number = e.op(Op::kShlOr, id.low, numbering_.workgroup_shift, id.high);
  if (shape_.stage != isa::Stage::kCompute) {
    const auto give_numbers = [this](const HostLanes& host) {
      if (has_state_) launch_->number(host);
    };
    number = e.b.call_host(give_numbers, std::array{id.low, id.high}, 1, e.b.active())[0];
  }
  invocation_ = e.b.vectors(1)[0];
  e.b.write(invocation_, number, e.b.active());
}

void Monitor::access(Emitter& e, Site site, const Location& location, Value value, Mask lanes) {
  if (!e.setting.checks) return;
  if (sites_.size() > UINT16_MAX) unsupported("over {} instructions that reach memory", UINT16_MAX);
  if (site.use == Use::kWrite || site.use == Use::kAtomicWrite) {
    has_state_ = true;
    writes_device_ |= site.storage != Storage::kShared;
    // A texel may be as small as a byte.
    const unsigned shift =
        location.kind == Location::Kind::kTexel ? 0 : std::countr_zero(location.bytes);
    unsigned& narrowest = site.storage == Storage::kShared ? shared_shift_ : device_shift_;
    narrowest = std::min(narrowest, shift);
  }
  site.line = e.line;
  site.place = e.ledger.add_place(e.line);
  e.ledger.add_place(e.line);
  e.ledger.add_place(e.line, true);
  site.is_certain = e.certainty.of_race;
  const auto note = [this, index = sites_.size(), kind = location.kind,
                     bytes = location.bytes](const HostLanes& host) {
    if (has_state_) launch_->access(host, index, kind, bytes);
  };
  sites_.push_back(std::move(site));
  e.b.call_host(note, operands_of(invocation_, location, value), 0, lanes);
}

void Monitor::synchronize(Emitter& e, const Location& location, bool reads, Mask wrote,
                          Mask lanes) {
  if (!e.setting.checks) return;
  has_atomics_ = true;
  const auto note = [this, kind = location.kind, reads](const HostLanes& host) {
    if (has_state_) launch_->synchronize(host, kind, reads);
  };
  e.b.call_host(note, operands_of(invocation_, location, e.select(wrote, 1, 0)), 0, lanes);
}

void Monitor::fence(Emitter& e, const Semantics& semantics) {
  if (!e.setting.checks || (!semantics.acquires && !semantics.releases)) return;
  for (size_t i = 0; i < kStorageCount; ++i)
    has_releases_[i] |= semantics.releases && semantics.storages[i];
  const auto note = [this, semantics](const HostLanes& host) {
    if (has_state_) launch_->fence(host, semantics);
  };
  e.b.call_host(note, {&invocation_, 1}, 0, e.real_lanes());
}

void Monitor::barrier(Emitter& e, Scope scope) {
  const bool waits = scope != Scope::kSubgroup;
  if (!e.setting.checks) return waits ? e.barrier() : void();
  has_state_ = true;
  const auto arrive = [this, scope, place = e.ledger.add_place(e.line, e.certainty.of_index)](
                          const HostLanes& host) { launch_->arrive(host, scope, place); };
  e.b.call_host(arrive, {&invocation_, 1}, 0, e.b.active());
  if (!waits) return;
  e.barrier();
  e.b.call_host([this](const HostLanes& host) { launch_->depart(host); }, {&invocation_, 1}, 0,
                e.b.active());
}

void Monitor::meet(const Monitor& other) {
  const auto releases = [](const Monitor& each) {
    return each.has_atomics_ && std::ranges::count(each.has_releases_, true) != 0;
  };
  if (!(writes_device_ || other.writes_device_) || releases(*this) || releases(other)) return;
  other_stages_.push_back(&other);
  has_state_ |= sites_.size() > 1;
  device_shift_ = std::min(device_shift_, other.device_shift_);
}

void Monitor::start(const emu::Memory& memory, const emu::Grid& grid) {
  if (has_state_) launch_ = std::make_unique<Launch>(*this, memory, grid);
}

void Monitor::finish() {
  if (launch_) launch_->journal.restore();
  launch_.reset();
}

}  // namespace lockstep::harness::referee
