// Operations that reach outside the wave: to memory, to images and to the host.
#pragma once

#include "emu/core/observer.h"
#include "emu/lanes/ir/operations.h"

namespace lockstep::emu::lanes {

struct Step;
class Group;

// 64 lanes of a call to the host. An absent operand reads as zeros.
struct HostLanes {
  // Whether a finding would be the first of its rule at its offset.
  bool is_unreported(std::string_view rule, uint32_t offset) const;
  void report(unsigned lane, const Finding& finding) const;

  const uint32_t* const* in;
  uint32_t* const* out;
  uint64_t enabled;
  Group& group;
  const Step& step;
  unsigned chunk;
};

// It is called in the order of the program, and only if a lane is enabled.
using HostFunction = std::function<void(const HostLanes&)>;

class AccessBuilder : public OperationBuilder {
 public:
  // Memory. Results are unspecified outside the mask, and scalars if no operand is a vector.
  std::vector<Value> load(const Access& access, unsigned words, Mask under);
  void store(const Access& access, std::span<const Value> words, Mask under);
  Pair atomic(const Access& access, const AtomicOperands& operands, Mask under);
  // These move four 32-bit floats or integers, whichever the format holds. A formatted access is to
  // a kBuffer, with the format and swizzles that `resolve` gives.
  std::array<Value, 4> load_formatted(const Access& access, Mask under);
  void store_formatted(const Access& access, const std::array<Value, 4>& channels, Mask under);
  std::array<Value, 4> image(const ImageAccess& access, Mask under);

  // Results are unspecified outside the mask.
  std::vector<Value> call_host(HostFunction function, std::span<const Value> in, unsigned results,
                               Mask under);

 protected:
  using OperationBuilder::OperationBuilder;
};

}  // namespace lockstep::emu::lanes
