// What earlier instructions have yet to read or write, and the rules against touching it too soon.
#pragma once

#include <bitset>

#include "emu/adreno/program.h"
#include "emu/hazard/rules.h"

namespace lockstep::emu::adreno {

inline bool any(const hazard::Lanes& lanes) { return (lanes[0] | lanes[1]) != 0; }
inline hazard::Lanes both(const hazard::Lanes& a, const hazard::Lanes& b) {
  return {a[0] & b[0], a[1] & b[1]};
}
inline hazard::Lanes either(const hazard::Lanes& a, const hazard::Lanes& b) {
  return {a[0] | b[0], a[1] | b[1]};
}
inline hazard::Lanes without(const hazard::Lanes& a, const hazard::Lanes& b) {
  return {a[0] & ~b[0], a[1] & ~b[1]};
}

class Scoreboard {
 public:
  // With `conditions`, it also finds what is wrong only for some value of a0.x.
  Scoreboard(const Program& program, bool conditions)
      : program_(&program), conditions_(conditions) {}

  void add_prefetch(Use result);

  // Waits as the instruction's flags say, judges it, and notes what it starts.
  void step(uint32_t index, const hazard::Lanes& lanes, hazard::Findings& findings);

  // After the step of an `end`.
  void check_outputs(uint32_t index, std::span<const Use> outputs, const hazard::Lanes& lanes,
                     hazard::Findings& findings) const;
  // Without launch state: a result that nothing has read, started at `since` or later, is an
  // output.
  void check_unread_results(uint32_t index, uint32_t since, hazard::Findings& findings) const;

  // An ldlv that has not been waited for.
  std::optional<uint32_t> varying_load() const;

  bool merge(const Scoreboard& other);
  void forget_lanes();  // Other lanes go on, so only what the wave shares remains.
  void widen_to_every_lane();

 private:
  enum class Kind : uint8_t {
    kAluResult,     // Ready after a fixed delay.
    kShortResult,   // (ss)
    kLongResult,    // (sy)
    kScalarResult,  // (ss), but for scalar instructions of the same size.
    kShortSource,   // (ss)
    kSource,        // (ss) or (sy)
    kScalarSource,  // (ss), but for scalar instructions.
    kShortConstants,
    kLongConstants,
  };

  struct Entry {
    hazard::Lanes lanes;
    uint32_t cause;
    Use use;
    Kind kind;
    int8_t age = 0;  // kAluResult: cycles since it was written.
    // A relative kAluResult: the halves that a slower unit has written since, on every path.
    std::bitset<kHalves> superseded;
  };

  static constexpr uint32_t kPrefetch = ~0U;

  static bool is_per_wave(const Entry& entry);
  static Kind result_kind(const Instruction& in);

  void wait(const Instruction& in);
  bool add(const Entry& entry);
  void judge(uint32_t index, const Entry& entry, hazard::Findings& findings) const;
  void judge_use(uint32_t index, const Entry& entry, const Use& use, bool is_read,
                 hazard::Findings& findings) const;
  void judge_each_element(uint32_t index, const Entry& entry, const Use& use, bool is_read,
                          hazard::Findings& findings) const;
  void judge_overlap(uint32_t index, const Entry& entry, const Use& use, bool is_read,
                     hazard::Findings& findings) const;
  void judge_delay(uint32_t index, const Entry& entry, const Use& use,
                   hazard::Findings& findings) const;
  void judge_result(uint32_t index, const Entry& entry, const Use& use, const char* verb,
                    hazard::Findings& findings) const;
  void judge_source(uint32_t index, const Entry& entry, const Use& use,
                    hazard::Findings& findings) const;
  void report(const char* rule, uint32_t index, const Entry& entry, std::string reg,
              std::string message, const char* flag, hazard::Findings& findings) const;
  void start(uint32_t index, const hazard::Lanes& lanes);
  void pass_cycles(unsigned cycles);

  const Program* program_;
  bool conditions_;
  std::vector<Entry> entries_;
};

}  // namespace lockstep::emu::adreno
