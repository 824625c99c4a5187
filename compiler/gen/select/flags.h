// Conditions, and the pixels that are still live. A comparison is made where its flag is needed, so
// flags never outlive a block.
#pragma once

#include "compiler/gen/select/values.h"

namespace lockstep::compiler::gen {

class Flags : public mir::SelectorPart {
 public:
  explicit Flags(Values& v) : SelectorPart(v), v_(v), logic_depth_(shader.size()) {}

  uint8_t take_flag();
  Flag flag_of(Value condition, const Fields& channels);
  Operand materialize_comparison(Value at);
  bool is_deferred(Value at);
  std::optional<Flag> live_pixels() const;
  std::optional<Flag> running_pixels() const;
  void discard(Value at);
  void forget() { known_flags_ = {}; }
  // Keeps the live pixels in a flag, and those that still run in another, if the shader needs them.
  void track_pixels();

 private:
  struct KnownFlag {
    Value condition;
    bool scalar = false;
    bool inverted = false;
  };

  bool test(Value condition, bool wanted, const Fields& fields, uint8_t flag);
  void compare(Value at, bool inverted, const Fields& fields, uint8_t flag, const Operand& dst);

  Values& v_;
  std::vector<uint8_t> logic_depth_;  // By value: the height of a boolean's deferred operations.
  std::array<KnownFlag, 4> known_flags_{};
  uint8_t free_flags_ = 4;
  uint8_t next_flag_ = 0;
  std::optional<uint8_t> flag_in_the_making_;
  bool tracks_live_pixels_ = false;
  bool uses_running_flag_ = false;
};

}  // namespace lockstep::compiler::gen
