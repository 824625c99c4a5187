// Loads, stores and atomics on buffers, shared memory and push constants.
#pragma once

#include "harness/referee/translate/atomics.h"
#include "harness/referee/translate/pointers.h"

namespace lockstep::harness::referee {

class Memory {
 public:
  Memory(Emitter& e, const spirv::Module& module, const SharedLayout& shared, Handles& handles,
         Monitor& monitor)
      : e_(e), module_(module), shared_(shared), handles_(handles), monitor_(monitor) {}

  // How much shared memory the engine must give: each word has another for its mark.
  static uint32_t shared_bytes(const SharedLayout& shared) { return 2 * shared.bytes; }

  Scalars load(const Item& pointer);
  void store(const Item& pointer, const Scalars& values);
  Scalar atomic(const Item& pointer, AtomicRequest request);
  // The invocations of a workgroup share the work out. A barrier must follow.
  void clear_shared(const Item& pointer, Value local_index, uint32_t invocations);

 private:
  // The place that a pointer leads to.
  struct Target {
    spv::StorageClass storage;
    emu::lanes::Access access;
    Location location;
    Site site;
    Mask inside;
    Value mark;
    bool is_read_only = false;
  };

  // Scalars that follow each other, and so move together.
  struct Run {
    uint32_t offset = 0;
    uint32_t bytes = 0;
    size_t first = 0;
    size_t count = 0;
  };

  Target find(const Item& pointer, Use use);
  Mask check_buffer(const Item& pointer, Value end, Use use);
  Mask check_address(const Item& pointer, Value end, Use use);
  std::vector<Run> runs_of(const spirv::Layout& layout) const;
  emu::lanes::Access access_of(const Target& target, const Run& run,
                               bool is_for_marks = false) const;
  void watch(const Target& target, const Run& run, Value value, Mask lanes);
  std::vector<Value> load_words(const Target& target, const Run& run);
  std::vector<Value> load_marks(const Target& target, const Run& run);
  bool follows_marks(const Target& target) const;

  Emitter& e_;
  const spirv::Module& module_;
  const SharedLayout& shared_;
  Handles& handles_;
  Monitor& monitor_;
};

}  // namespace lockstep::harness::referee
