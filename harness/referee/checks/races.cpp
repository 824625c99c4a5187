#include "harness/referee/checks/races.h"

namespace lockstep::harness::referee {
namespace {

bool writes(Use use) { return use == Use::kWrite || use == Use::kAtomicWrite; }
bool is_atomic(Use use) { return use >= Use::kAtomicRead; }

bool conflict(Use one, Use other) {
  return (writes(one) || writes(other)) && !(is_atomic(one) && is_atomic(other));
}

}  // namespace

const Access* RaceFinder::find_conflict(const uint8_t* byte, Use use) const {
  const Cell* cell = cells_.find(reinterpret_cast<uintptr_t>(byte));
  if (cell == nullptr) return nullptr;
  for (const Access* each : {&cell->first, &overflow_[cell->more][0], &overflow_[cell->more][1]}) {
    if (each->site != 0 && conflict(sites_[each->site].use, use)) return each;
  }
  return nullptr;
}

void RaceFinder::note_shared_use(Cell& cell, Use use, Access access) {
  const Site& site = sites_[access.site];
  Ordering& order = ordering(site.storage);
  std::array<Access, 2>& more = overflow_[cell.more];
  Access* superseded = nullptr;
  const bool was_agreed = cell.first.is_agreed;
  for (Access* earlier : {&cell.first, &more[0], &more[1]}) {
    if (earlier->site == 0) break;
    const Site& from = sites_[earlier->site];
    const bool is_near =
        earlier->invocation == access.invocation ||
        order.is_behind_barrier(earlier->invocation, earlier->time, access.invocation);
    if (is_near && from.use == use && superseded == nullptr) superseded = earlier;
    if (is_near || !conflict(from.use, use)) continue;

    // An atomic comes after the fence that releases through it, and is still part of the release.
    const uint32_t time = is_atomic(from.use) ? 0 : earlier->time;
    const bool is_ordered = order.is_acquired(earlier->invocation, time, access.invocation);
    const bool is_visible =
        !writes(from.use) || (from.is_coherent && site.is_coherent) ||
        numbering_.workgroup(earlier->invocation) == numbering_.workgroup(access.invocation);
    if (is_ordered && is_visible) continue;

    const bool repeats_write = use == Use::kWrite && sites_[cell.first.site].use == Use::kWrite &&
                               cell.first.value == access.value;
    // The last write is looked at first, so a write that agrees with it excuses the reads as well.
    if (repeats_write && earlier == &cell.first) access.is_agreed = true;
    const bool is_benign = use == Use::kWrite ? access.is_agreed : use == Use::kRead && was_agreed;
    races.push_back({*earlier, access, is_benign, is_ordered});
  }

  if (use == Use::kWrite) {
    replace(cell, access);
  } else if (superseded != nullptr) {
    *superseded = access;
  } else if (cell.more != 0) {
    more[more[0].site == 0 ? 0 : 1] = access;
  } else {
    cell.more = overflow_.size();
    overflow_.push_back({access});
  }
}

}  // namespace lockstep::harness::referee
