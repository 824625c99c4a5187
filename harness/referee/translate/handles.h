// Translated code's view of descriptors: a resource and an element name each one.
#pragma once

#include "harness/referee/resources.h"
#include "harness/referee/translate/item.h"
#include "harness/referee/translate/subgroups.h"

namespace lockstep::harness::referee {

class Handles {
 public:
  Handles(Emitter& e, Resources& resources, Subgroups& subgroups)
      : e_(e), resources_(resources), subgroups_(subgroups) {}

  // The handle whose scalars start at `first`.
  static Pair of(const Item& item, size_t first = 0) {
    return {item.parts.at(first + kResource).word.low, item.parts.at(first + kElement).word.low};
  }

  Value count(Pair handle);
  std::array<Value, kTraitCount> traits(Pair handle);
  void note_write(Pair handle);
  // Reports an element that differs within a subgroup, unless the shader says that it may.
  void check_uniform(const Item& item, size_t first = 0);

  // `pick` takes what the engine needs from a Descriptor.
  template <class Description, class Pick>
  emu::lanes::Resource<Description> resource(Pair handle, Pick pick) const {
    return {{handle.low, handle.high},
            [&resources = resources_, pick](const emu::lanes::Lookup& lookup) -> Description {
              return pick(resources.find(lookup.key[0], lookup.key[1]));
            }};
  }

  Resources& resources() { return resources_; }

 private:
  // Null unless every lane has the same.
  Resources::Entry* entry_of(Pair handle);

  Emitter& e_;
  Resources& resources_;
  Subgroups& subgroups_;
};

}  // namespace lockstep::harness::referee
