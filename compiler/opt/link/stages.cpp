#include <bitset>

#include "compiler/opt/link/links.h"

namespace lockstep::compiler::opt {
namespace {

using namespace ir;
using Slots = std::array<std::bitset<kSlotCount>, 2>;

void add_slots(const Shader& shader, Op op, Slots& slots) {
  for (const Instruction& instruction : shader.instructions) {
    if (instruction.op == op)
      slots[instruction.as<Slot>().per_patch].set(instruction.as<Slot>().index());
  }
}

}  // namespace

Link link_stages(Shader& producer, const Shader& consumer) {
  const Op store =
      producer.info.stage == isa::Stage::kControl ? Op::kStoreVertex : Op::kStoreOutput;
  Slots written;
  Slots read;
  add_slots(producer, store, written);
  add_slots(producer, Op::kLoadOutput, read);
  add_slots(consumer, Op::kLoadVertex, read);
  Link link;
  for (const bool per_patch : {false, true}) {
    for (unsigned index = 0; index < kSlotCount; ++index) {
      if (written[per_patch][index] && read[per_patch][index]) link.add(Slot::at(index, per_patch));
    }
  }
  for (Instruction& each : producer.instructions) {
    if (each.op == store && !link.word(each.as<Slot>()) && !level_in(each.as<Slot>())) drop(each);
  }
  // Only the last stage before the rasterizer is clipped or captured.
  producer.info.clip_distances = producer.info.cull_distances = 0;
  producer.info.feedback = {};
  return link;
}

}  // namespace lockstep::compiler::opt
