// What a Monitor knows of one launch. Its methods run for 64 lanes at a call.
#pragma once

#include "emu/texture/texture.h"
#include "harness/referee/checks/journal.h"
#include "harness/referee/checks/monitor.h"

namespace lockstep::harness::referee {

// The operands of the calls about a location. The others have only the first.
enum LocationOperand : unsigned { kInvocation, kBaseLow, kBaseHigh, kOffset, kValue = kOffset + 4 };

class Monitor::Launch {
 public:
  using HostLanes = emu::lanes::HostLanes;

  Launch(const Monitor& monitor, const emu::Memory& memory, const emu::Grid& grid);

  // A draw's invocations are numbered as they start.
  void number(const HostLanes& host);
  void access(const HostLanes& host, uint16_t site, Location::Kind kind, uint32_t bytes);
  void synchronize(const HostLanes& host, Location::Kind kind, bool reads);
  void fence(const HostLanes& host, const Semantics& semantics);
  void arrive(const HostLanes& host, Scope scope, uint32_t place);
  void depart(const HostLanes& host);

  Journal journal;

 private:
  // What a descriptor reaches, if the launch may write to it.
  struct Watched {
    std::span<uint8_t> bytes;
    emu::texture::Surface surface;
  };

  // The barrier that a workgroup's invocations are at.
  struct Meeting {
    uint32_t arrived = 0;
    uint32_t leaving = 0;
    uint32_t place = 0;
    bool is_split = false;
    uint32_t last_time = 0;
  };

  // Reads of shared memory, or atomics on it, need no look unless another kind of access follows
  // before the next barrier.
  struct Deferred {
    uint32_t first_invocation = 0;
    uint32_t time = 0;
    uint16_t site = 0;
    uint32_t bytes = 0;
    uint64_t lanes = 0;
    std::array<uint32_t, 64> offsets;
  };

  struct Workgroup {
    uint32_t number = ~uint32_t{0};
    Meeting meeting;
    std::vector<RaceFinder::Cell> cells;
    uint32_t last_access = 0;
    uint32_t since = 0;           // Its start, or its last barrier that ordered shared memory.
    std::optional<Use> only_use;  // Since then. A plain write also stands for a mixture.
    std::vector<Deferred> deferred;
  };

  using Places = std::array<const uint8_t*, 64>;

  Workgroup& workgroup_of(uint32_t invocation);
  void find_written();
  const Watched& watched(uint32_t entry, uint32_t element);
  // Returns the lanes that have a place, and changes `bytes` to a texel's.
  uint64_t locate(const HostLanes& host, Location::Kind kind, Places& places, uint32_t& bytes);
  void access_shared(const HostLanes& host, uint16_t site, uint32_t bytes);
  void note_shared(Workgroup& workgroup, Use use, Access access, uint32_t offset, uint32_t bytes);
  void note_deferred(Workgroup& workgroup);
  std::array<uint32_t, 3> id_of(uint32_t invocation) const;
  // `earlier` is the launch of the stage that made the race's earlier access.
  void report(const HostLanes& host, unsigned lane, const Race& race, const Launch& earlier);
  void report_races(const HostLanes& host, unsigned lane);
  void check_stage(const Monitor& other, const HostLanes& host, unsigned lane, const uint8_t* byte,
                   Access access);
  std::string remedy_for(const Race& race);

  const Monitor& monitor_;
  const emu::Memory& memory_;
  emu::Grid grid_;
  RaceFinder finder_;
  uint32_t time_ = 1;
  std::array<Workgroup, emu::lanes::kMaxPlanes> workgroups_;
  std::vector<std::array<uint32_t, 2>> ids_;                // Of a draw's invocations.
  std::optional<std::vector<std::span<uint8_t>>> written_;  // Absent if it may be anything.
  std::unordered_map<uint64_t, Watched> watched_;
  emu::Memory::Range last_range_;
};

}  // namespace lockstep::harness::referee
