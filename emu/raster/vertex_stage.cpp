#include "emu/raster/vertex_stage.h"

#include <algorithm>

namespace lockstep::emu::raster {

VertexLayout::VertexLayout(std::span<const uint16_t> outputs, const Interface* fragment_shader) {
  slots.fill(lanes::kNoSlot);
  for (unsigned c = 0; c < 4; ++c) slots[lanes::output::position(c)] = c;
  const auto add = [&](unsigned word) {
    if (slots.at(word) == lanes::kNoSlot) slots[word] = words++;
  };
  std::ranges::for_each(outputs, add);
  if (fragment_shader == nullptr || !fragment_shader->point_coordinate_words) return;
  for (const unsigned word : *fragment_shader->point_coordinate_words) {
    if (word < lanes::output::kMaxVaryings) add(lanes::output::varying(word));
  }
}

VertexStage::VertexStage(StageRun& run, const Memory& memory, const Geometry& geometry,
                         const Assembly& assembly, const VertexLayout& layout)
    : run_(run),
      geometry_(geometry),
      assembly_(assembly),
      layout_(layout),
      worker_(run.add_worker()),
      group_(worker_,
             [this](unsigned wave, unsigned index) {
               const unsigned position = lanes::position_of(run_.interface().shape, wave, index);
               return Invocation{isa::Stage::kVertex,
                                 {fetch_.indices[position],
                                  geometry_.first_instance + fetch_.instances[position]},
                                 wave,
                                 index};
             }),
      fetch_(run, group_, memory, geometry) {
  const lanes::Shape shape = run.interface().shape;
  for (unsigned wave = 0; wave < run.waves_per_group(); ++wave) {
    for (unsigned index = 0; index < shape.wave_size(); ++index) {
      positions_.push_back(lanes::position_of(shape, wave, index));
    }
  }
}

// A small cache finds the vertices that nearby primitives share, as a GPU's does.
void VertexStage::list_vertices(Segment& segment, uint32_t primitives) {
  std::array<uint32_t, 256> recent{};
  const unsigned corners = primitives * assembly_.corners;
  segment.corners.resize(corners);
  indices_.resize(corners);
  instances_.resize(corners);

  uint32_t count = 0;
  uint32_t first_of_instance = 0;
  uint32_t instance = segment.first_primitive / assembly_.primitives();
  size_t next = segment.first_primitive % assembly_.primitives() * assembly_.corners;
  for (uint32_t& corner : segment.corners) {
    const uint32_t index = assembly_.indices[next];
    uint32_t& known = recent[index % recent.size()];
    if (known < first_of_instance || known >= count || indices_[known] != index) {
      indices_[count] = index;
      instances_[count] = instance;
      known = count++;
    }
    corner = known;
    if (++next == assembly_.indices.size()) {
      next = 0;
      ++instance;
      first_of_instance = count;
    }
  }
  indices_.resize(count);
}

lanes::LaneSet VertexStage::load_inputs(uint32_t count) {
  lanes::LaneSet launched{};
  for (uint32_t i = 0; i < count; ++i) {
    fetch_.indices[positions_[i]] = indices_[first_ + i];
    fetch_.instances[positions_[i]] = instances_[first_ + i];
  }
  for (uint32_t i = 0; i < count; i += 8) {
    lanes::add_position(launched, positions_[i], low_bits(std::min(count - i, 8u)));
  }
  const unsigned words = run_.interface().shape.planes * lanes::kGroupLanes;
  for (const lanes::Port& port : run_.program().inputs) {
    const auto input = static_cast<lanes::Input>(port.id);
    if (input == lanes::Input::kVertexIndex)
      std::copy_n(fetch_.indices.begin(), words, group_.rows(port));
    if (input == lanes::Input::kInstance)
      std::copy_n(fetch_.instances.begin(), words, group_.rows(port));
  }
  fetch_.run(launched);
  return launched;
}

bool VertexStage::shade(Segment& segment, uint32_t primitives, uint64_t order) {
  worker_.order = order;
  list_vertices(segment, primitives);
  segment.records.assign(indices_.size() * layout_.words, 0);
  const unsigned wave_size = run_.interface().shape.wave_size();

  for (first_ = 0; first_ < indices_.size(); first_ += positions_.size()) {
    const uint32_t count = std::min(positions_.size(), indices_.size() - first_);
    const lanes::LaneSet launched = load_inputs(count);
    group_.start(launched, launched);
    for (uint32_t i = 0; run_.traced() != nullptr && i < count; ++i) {
      const std::array id{indices_[first_ + i], geometry_.first_instance + instances_[first_ + i],
                          0u};
      if (id == *run_.traced()) group_.trace(i / wave_size, i % wave_size);
    }
    if (!group_.run_alone()) return false;

    const size_t stride = layout_.words;
    for (const lanes::Port& port : run_.program().outputs) {
      const uint32_t* const rows = group_.rows(port);
      uint32_t* const words = &segment.records[first_ * stride + layout_.slots[port.id]];
      for (size_t i = 0; i < count; ++i) words[i * stride] = rows[positions_[i]];
    }
  }
  return true;
}

}  // namespace lockstep::emu::raster
