// The registers that an instruction reads and writes, implied ones included.
#pragma once

#include <array>
#include <optional>

#include "emu/core/observer.h"
#include "emu/gcn/program.h"
#include "isa/gcn/descriptors.h"

namespace lockstep::emu::gcn {

struct Range {
  bool operator==(const Range&) const = default;
  Operand end() const { return first + count; }
  bool contains(Operand reg) const { return reg >= first && reg < end(); }

  Operand first = Operand::kOff;
  uint16_t count = 0;
};

class Ranges {
 public:
  // Constants and absent operands are left out.
  void add(Operand first, unsigned count);
  // The first register that is also in `other`.
  std::optional<Operand> overlap(Range other) const;

  const Range* begin() const { return ranges_.data(); }
  const Range* end() const { return ranges_.data() + size_; }

 private:
  std::array<Range, 9> ranges_{};
  uint8_t size_ = 0;
};

struct Footprint {
  // An image's address may be longer than this default's, which only its descriptor shows.
  explicit Footprint(const Instruction& instruction, ImageType type = ImageType::k2D);

  Ranges reads;  // Without EXEC, unless it is named.
  Ranges writes;
  bool keeps_destination = false;  // The last of `reads` is only kept in part, and is no source.

 private:
  void add(const Instruction& instruction, ImageType type);
};

// The types for which an instruction has a longer image address than for a 2D image.
std::vector<ImageType> types_with_longer_address(const Instruction& instruction);

// A finding about `node`, and about the earlier `cause` if that is given.
Finding make_finding(std::string_view rule, const Node& node, const Node* cause,
                     std::optional<Operand> reg, std::string message, std::string remedy);

}  // namespace lockstep::emu::gcn
