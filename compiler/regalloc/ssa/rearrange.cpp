#include "compiler/regalloc/ssa/rearrange.h"

#include <numeric>
#include <tuple>

namespace lockstep::compiler::regalloc::ssa {
namespace {

constexpr unsigned kPhases = 2;
constexpr uint16_t kVacant = 0xffff;
constexpr uint32_t kImpossible = ~uint32_t{0};

class Floor {
 public:
  Floor(std::span<Tenant> tenants, uint32_t limit)
      : tenants_(tenants), limit_(limit), settled_(tenants.size()) {
    for (auto& phase : owners_) phase.fill(kVacant);
    for (Tenant& tenant : tenants) tenant.place = kNowhere;
  }

  // A tenant that has been moved stays, so this ends.
  bool evict() {
    for (unsigned index = 0; index < tenants_.size(); ++index) {
      const Tenant& tenant = tenants_[index];
      if (tenant.now != kNowhere && tenant.required == kNowhere) {
        occupy(index, tenant.now);
      } else {
        waiting_.push_back(index);
      }
    }
    while (!waiting_.empty()) {
      const auto first = std::ranges::min_element(
          waiting_, {}, [&](uint16_t index) { return urgency(tenants_[index]); });
      const uint16_t index = *first;
      waiting_.erase(first);
      const Tenant& tenant = tenants_[index];
      uint32_t place = tenant.required != kNowhere ? tenant.required : first_gap(tenant);
      if (place == kNowhere) place = cheapest_place(tenant);
      if (place == kNowhere || eviction_cost(tenant, place) == kImpossible) return false;
      clear(tenant, place);
      occupy(index, place);
      settled_[index] = 1;
    }
    return true;
  }

  // Falling alignment leaves no holes, and the old order leaves many tenants where they are.
  // With `vectors_only`, single registers stay too unless a vector is packed onto them.
  bool compact(bool vectors_only) {
    std::vector<uint16_t> order(tenants_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](uint16_t index) {
      const Tenant& t = tenants_[index];
      return std::tuple(t.required == kNowhere, std::min(t.end, limit_),
                        t.phases != Tenant::kThroughout, ~t.align,
                        t.phases == Tenant::kThroughout ? 0 : ~t.size, t.now, index);
    });
    const auto place_anywhere = [&](uint16_t index) {
      const Tenant& tenant = tenants_[index];
      return try_place(index, tenant.required != kNowhere ? tenant.required : first_gap(tenant));
    };
    const auto singles = std::stable_partition(order.begin(), order.end(), [&](uint16_t index) {
      const Tenant& tenant = tenants_[index];
      return !vectors_only || tenant.size > tenant.align || tenant.required != kNowhere ||
             tenant.now == kNowhere;
    });
    if (!std::all_of(order.begin(), singles, place_anywhere)) return false;
    const auto homeless = std::remove_if(singles, order.end(), [&](uint16_t index) {
      return try_place(index, tenants_[index].now);
    });
    return std::all_of(singles, homeless, place_anywhere);
  }

 private:
  static bool is_present(const Tenant& tenant, unsigned phase) {
    return (tenant.phases >> phase & 1) != 0;
  }
  static std::tuple<bool, uint32_t, uint32_t> urgency(const Tenant& tenant) {
    return {tenant.required == kNowhere, ~tenant.size, tenant.end};
  }

  // Evicting one that is no easier to place would only pass the problem on.
  static bool outranks(const Tenant& a, const Tenant& b) {
    return a.required != kNowhere || a.size > b.size || a.align > b.align || a.end < b.end ||
           b.phases != Tenant::kThroughout;
  }

  uint32_t first_gap(const Tenant& tenant) const {
    const UnitSet& one = taken_[is_present(tenant, 0) ? 0 : 1];
    const UnitSet& other = taken_[is_present(tenant, 1) ? 1 : 0];
    return one.find_gap(other, tenant.size, tenant.align, 0, std::min(tenant.end, limit_));
  }

  uint32_t eviction_cost(const Tenant& tenant, uint32_t place) const {
    uint32_t cost = 0;
    for (unsigned phase = 0; phase < kPhases; ++phase) {
      if (!is_present(tenant, phase)) continue;
      for (uint32_t unit = place; unit < place + tenant.size; ++unit) {
        const uint16_t owner = owners_[phase][unit];
        if (owner == kVacant) continue;
        if (settled_[owner] != 0 || !outranks(tenant, tenants_[owner])) return kImpossible;
        // By the square of its size, since a large tenant will have to evict others in turn.
        cost += tenants_[owner].size;
      }
    }
    return cost;
  }

  uint32_t cheapest_place(const Tenant& tenant) const {
    uint32_t best = kNowhere;
    uint32_t best_cost = kImpossible;
    const uint32_t end = std::min(tenant.end, limit_);
    for (uint32_t place = 0; place + tenant.size <= end; place += tenant.align) {
      if (const uint32_t cost = eviction_cost(tenant, place); cost < best_cost) {
        best_cost = cost;
        best = place;
      }
    }
    return best;
  }

  void clear(const Tenant& tenant, uint32_t place) {
    for (unsigned phase = 0; phase < kPhases; ++phase) {
      if (!is_present(tenant, phase)) continue;
      for (uint32_t unit = place; unit < place + tenant.size; ++unit) {
        const uint16_t owner = owners_[phase][unit];
        if (owner == kVacant) continue;
        mark(tenants_[owner], kVacant);
        waiting_.push_back(owner);
      }
    }
  }

  bool try_place(uint16_t index, uint32_t place) {
    if (place == kNowhere || eviction_cost(tenants_[index], place) != 0) return false;
    occupy(index, place);
    return true;
  }

  void occupy(uint16_t index, uint32_t place) {
    tenants_[index].place = place;
    mark(tenants_[index], index);
  }

  void mark(const Tenant& tenant, uint16_t owner) {
    for (unsigned phase = 0; phase < kPhases; ++phase) {
      if (!is_present(tenant, phase)) continue;
      std::fill_n(owners_[phase].begin() + tenant.place, tenant.size, owner);
      if (owner == kVacant) {
        taken_[phase].erase(tenant.place, tenant.size);
      } else {
        taken_[phase].insert(tenant.place, tenant.size);
      }
    }
  }

  std::span<Tenant> tenants_;
  uint32_t limit_;
  std::vector<uint8_t> settled_;
  std::vector<uint16_t> waiting_;
  std::array<UnitSet, kPhases> taken_;
  std::array<std::array<uint16_t, mir::kMaxUnits>, kPhases> owners_;
};

}  // namespace

bool evict(std::span<Tenant> tenants, uint32_t limit) { return Floor(tenants, limit).evict(); }

bool compact(std::span<Tenant> tenants, uint32_t limit) {
  return Floor(tenants, limit).compact(true) || Floor(tenants, limit).compact(false);
}

}  // namespace lockstep::compiler::regalloc::ssa
