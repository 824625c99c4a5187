// Watches a stage's accesses, fences and barriers as it runs. Each method builds the call that does
// so; in a run without checks, none builds anything.
#pragma once

#include "harness/referee/checks/races.h"
#include "harness/referee/emitter.h"
#include "harness/referee/resources.h"

namespace lockstep::harness::referee {

struct Semantics {
  Scope scope = Scope::kDevice;
  std::array<bool, kStorageCount> storages{};
  bool acquires = false;
  bool releases = false;
};

// Where an access goes.
struct Location {
  enum class Kind : uint8_t { kShared, kDescriptor, kAddress, kTexel };

  Kind kind = Kind::kShared;
  // A resource and an element, or the halves of an address.
  Pair base;
  std::array<Value, 4> offset;  // In bytes; or a texel's x, y, slice and sample.
  uint32_t bytes = 0;
};

class Monitor {
 public:
  struct Shape {
    isa::Stage stage = isa::Stage::kCompute;
    std::array<uint32_t, 3> workgroup_size{1, 1, 1};
    uint32_t subgroup_size = 64;
    uint32_t shared_bytes = 0;
  };

  Monitor(const Shape& shape, Resources& resources);
  ~Monitor();

  // Comes first. It takes the invocation's id: a pixel, a vertex and its instance, or a workgroup's
  // number and the index within it.
  void begin(Emitter& e, Pair id);
  // Comes before the access. `value` is what a write stores, or a hash of that.
  void access(Emitter& e, Site site, const Location& location, Value value, Mask lanes);
  // Comes after an atomic, which wrote in the lanes of `wrote`.
  void synchronize(Emitter& e, const Location& location, bool reads, Mask wrote, Mask lanes);
  void fence(Emitter& e, const Semantics& semantics);
  // A workgroup's barrier is built either way.
  void barrier(Emitter& e, Scope scope);

  // Introduces another stage of the same draw, once both are translated. Only a release orders
  // their accesses.
  void meet(const Monitor& other);

  isa::Stage stage() const { return shape_.stage; }
  // If so, the launch must run on one thread.
  bool has_state() const { return has_state_; }
  void start(const emu::Memory& memory, const emu::Grid& grid);
  // Puts memory back as it was, if the launch was a dry run.
  void finish();

 private:
  class Launch;

  Shape shape_;
  Numbering numbering_;
  Resources& resources_;
  std::vector<Site> sites_{1};
  Value invocation_;
  unsigned device_shift_ = 2;  // Of the narrowest store.
  unsigned shared_shift_ = 2;
  bool has_state_ = false;
  bool writes_device_ = false;
  std::vector<const Monitor*> other_stages_;
  bool has_atomics_ = false;
  std::array<bool, kStorageCount> has_releases_{};
  bool is_dry_run_ = false;
  std::unique_ptr<Launch> launch_;
};

// Such as "invocation 3,0,0" or "pixel 4,7".
std::string name_of(isa::Stage stage, const std::array<uint32_t, 3>& id);

}  // namespace lockstep::harness::referee
