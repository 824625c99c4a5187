// The figures of a set of shaders, and the files that hold them.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "emu/timing/timing.h"
#include "harness/events/records.h"
#include "isa/common/listing.h"
#include "isa/common/target.h"

namespace lockstep::harness::stats {

inline constexpr int kFormatVersion = 2;

inline constexpr std::array kUsualFigures{"instructions",
                                          "nops",
                                          "moves",
                                          "syncs",
                                          "sends",
                                          "code_bytes",
                                          "registers",
                                          "scalar_registers",
                                          "spills",
                                          "fills",
                                          "waves",
                                          "loops",
                                          "estimated_cycles",
                                          "executed_instructions",
                                          "executed_nops",
                                          "cycles",
                                          "scratch_bytes",
                                          "shared_bytes"};

struct Key {
  std::string shader;  // A path; for a script, then ":" and its pipeline and stage.
  isa::Target target = isa::Target::kAdreno;

  auto operator<=>(const Key&) const = default;
  std::string text() const { return std::string(name(target)) + "/" + shader; }
};

struct Entry {
  std::string stage;  // Empty for raw code.
  std::map<std::string, uint64_t> figures;
  // These two may be left out. Stall cycles are by offset, and of a script's launches.
  isa::Code code;
  std::map<uint32_t, uint64_t> stalls;
  uint64_t model = emu::timing::kModelVersion;  // The same for all the entries of a file.

  bool operator==(const Entry&) const = default;
  void drop_code() {
    code.clear();
    stalls.clear();
  }
};

// If it `runs` and is never launched, it has executed nothing.
Entry entry_of(const events::CompiledShader& shader, bool runs);
void add_run(Entry& entry, const events::ShaderRun& run);

// Whether a figure depends on the timing model, and not only on the code and what it ran.
inline bool is_modelled(std::string_view figure) { return figure.ends_with("cycles"); }

using Table = std::map<Key, Entry>;

// One line for each entry, so that a diff shows which shaders changed.
std::string to_json(const Table& table);
// An error starts with `origin` and the line.
Table from_json(std::string_view text, const std::string& origin);

std::string to_csv(const Table& table);
// As shader-db's report.py reads it.
std::string to_shader_db(const Table& table);

// Every figure that some entry has, the usual ones first.
std::vector<std::string> figure_names(const Table& table);

}  // namespace lockstep::harness::stats
