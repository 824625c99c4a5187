// Runs one stage of a chain on a list of invocations.
#pragma once

#include "emu/launch/linkage.h"
#include "emu/raster/vertex_fetch.h"

namespace lockstep::emu::raster {

// What one invocation is given.
class Lane {
 public:
  uint32_t& operator[](lanes::Input input) { return words_[index_of(input)]; }
  uint32_t operator[](lanes::Input input) const { return words_[index_of(input)]; }

  bool is_live = true;
  uint32_t point = 0;              // Of an evaluation shader: its number in the patch.
  uint32_t consumer_instance = 0;  // In a merged program, the two halves may be in different ones.

 private:
  static constexpr unsigned kFirst = static_cast<unsigned>(lanes::Input::kVertexIndex);
  static constexpr unsigned kCount =
      static_cast<unsigned>(lanes::Input::kFeedbackOffset3) - kFirst + 2;
  // The primitive's index comes last.
  static unsigned index_of(lanes::Input input) {
    return std::min(static_cast<unsigned>(input) - kFirst, kCount - 1);
  }

  std::array<uint32_t, kCount> words_{};
};

// A batch's on-chip memory.
class ChipMemory {
 public:
  void reset(uint32_t bytes);
  // Throws if the word lies outside it.
  uint32_t& at(uint32_t byte, uint32_t word = 0);
  void lend(lanes::Arena& arena) {
    arena.base = reinterpret_cast<uint8_t*>(words_.data()), arena.slice_bytes = bytes_;
  }

 private:
  std::vector<uint32_t> words_;
  uint32_t bytes_ = 0;
};

class BatchRunner {
 public:
  // Called after each group of waves, with its first lane among all and its number of lanes.
  using Done = std::function<void(size_t first, unsigned count)>;

  BatchRunner(const Device& device, StageRun& run, const Geometry& geometry);

  const Interface& interface() const { return run_.interface(); }
  const Linkage& linkage() const { return linkage_; }
  const std::vector<lanes::Port>& outputs() const { return run_.program().outputs; }

  // False if the shader failed.
  bool run(std::span<const Lane> all, ChipMemory& memory, const Done& done);
  // These two are of the group that has just run.
  const uint32_t* row(const lanes::Port& port) { return group_.rows(port); }
  std::vector<lanes::Emission>& emissions() { return worker_.emissions; }

 private:
  std::array<uint32_t, 3> id_of(const Lane& lane, isa::Stage stage) const;
  void start();
  bool run_group();

  StageRun& run_;
  const Linkage linkage_;
  const uint32_t first_instance_;
  const isa::Stage traced_stage_;
  lanes::Worker& worker_;
  lanes::Group group_;
  VertexFetch fetch_;
  std::span<const Lane> lanes_;  // Of the group.
};

}  // namespace lockstep::emu::raster
