// The item of each id. The engine's results end with their block, so those that are read later are
// kept in registers.
#pragma once

#include "harness/referee/translate/item.h"

namespace lockstep::harness::referee {

class Values {
 public:
  Values(Emitter& e, const spirv::Module& module) : e_(e), module_(module) {}

  void define(uint32_t id, Item item, bool is_lasting);
  // A parameter stands for its argument.
  void alias(uint32_t id, uint32_t other);
  Item operator[](uint32_t id);
  Item undefined(uint32_t type);

 private:
  struct Known {
    Item fresh;
    uint32_t block = 0;
    Item kept;
  };

  Emitter& e_;
  const spirv::Module& module_;
  std::unordered_map<uint32_t, Known> known_;
  // A function is never running twice in one lane, so all its copies share their registers.
  std::unordered_map<uint32_t, std::vector<Value>> registers_;
};

}  // namespace lockstep::harness::referee
