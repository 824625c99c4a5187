// Counts what every wave does. Only the hit rates of a long launch's buffers come from a sample.
#pragma once

#include <deque>

#include "emu/timing/coalescer.h"
#include "emu/timing/memory_system.h"
#include "emu/timing/work.h"

namespace lockstep::emu::timing {

// Listens to one thread. A piece is a batch of workgroups, a run of vertices or a tile: it runs on
// one core. The meter keeps the lines that the piece itself has used, and sends the rest on.
class Meter final : public lanes::AccessListener {
 public:
  Meter(const Description& code, const lanes::Program& program, uint32_t waves_per_workgroup,
        MemorySystem& memory);

  void start_task(uint64_t task) { task_ = task; }
  void end_task();

  void on_access(const lanes::AccessEvent& event) override;
  void on_group_end(const lanes::GroupCounts& counts) override;

  // Of all threads, once their tasks have ended.
  static Work sum(const std::deque<Meter>& meters);

 private:
  // A figure over the launch, with the most that one workgroup and one wave had of it.
  struct Count {
    void end_piece(float workgroups, float waves_per_chunk);
    void merge(const Count& other);

    std::array<uint64_t, lanes::kChunks> piece{};
    uint64_t total = 0;
    float workgroup = 0;
    float wave = 0;
  };
  struct Site {
    Count ticks;
    Count lines;  // Of an access, after its first. They come one in a cycle.
    bool is_in_piece = false;
  };

  void enter_piece(uint64_t order);
  void end_piece();
  void charge(const lanes::AccessEvent& event, uint32_t site);
  void go_past_near_caches(lanes::AccessEvent::Kind kind, Traffic::Event event,
                           std::span<Request> lines);
  void send(Traffic::Event event, size_t count);
  void count_updates(const lanes::AccessEvent& event);

  const Description& code_;
  const lanes::Program& program_;
  const uint32_t waves_per_workgroup_;
  MemorySystem& memory_;
  Coalescer coalescer_;
  std::vector<std::optional<unsigned>> near_of_site_;
  std::vector<Cache> near_;
  Cache recent_;  // For what goes past the near caches: the shared cache surely has these.

  uint64_t task_ = 0;
  std::optional<uint64_t> order_;  // Of the piece in hand.
  int64_t exact_lines_ = 0;        // That the piece may yet follow through the caches one by one.
  uint64_t piece_waves_ = 0;
  uint32_t piece_groups_ = 0;
  std::vector<uint32_t> piece_sites_;
  std::vector<uint64_t> piece_runs_;               // By block.
  std::array<size_t, kNearCaches> piece_fills_{};  // The lines that each near cache has taken in.
  Traffic traffic_;

  std::vector<Site> sites_;
  std::vector<Count> blocks_;
  uint64_t cache_lines_ = 0;
  std::vector<uint64_t> updates_;  // By a hash of the word.
};

}  // namespace lockstep::emu::timing
