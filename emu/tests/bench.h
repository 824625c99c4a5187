// A stand-in for a chip: shaders written straight in the lane vocabulary, and memory to run them
// on.
#pragma once

#include <deque>

#include "emu/launch/dispatch.h"

namespace lockstep::emu::testing {

using Words = std::vector<uint32_t>;
using Translate = std::function<void(lanes::Builder&)>;

inline constexpr std::array<lanes::Shape, 6> kShapes{
    {{64, 1}, {128, 1}, {8, 1}, {8, 2}, {32, 1}, {8, 4}}};

inline Launch make_launch(const Interface& interface, Translate translate) {
  return {std::make_shared<const Shader>(
      Shader::Definition{.interface = interface, .translate = std::move(translate)})};
}

inline lanes::Value global_id(lanes::Builder& b, uint32_t workgroup_size, unsigned plane = 0) {
  return b.op(lanes::Op::kMulAdd, b.input(lanes::Input::kWorkgroupX, plane),
              b.constant(workgroup_size), b.input(lanes::Input::kLocalIndex, plane));
}

inline std::string describe_all(const hazard::Findings& findings) {
  std::string text;
  for (const Finding& finding : findings) text += describe(finding) + "\n";
  return text;
}

class Bench : public Observer {
 public:
  struct Buffer {
    isa::GpuAddress address{};
    std::vector<uint32_t> words;

    isa::BufferView whole() const { return {address, 4 * words.size()}; }
    lanes::Access at(lanes::Value index) const {
      const isa::BufferView view{address, 4 * words.size(), 4};
      return {.space = lanes::Space::kBuffer,
              .buffer = {{}, [view](const lanes::Lookup&) { return view; }},
              .index = index};
    }
  };

  Buffer& add_buffer(std::vector<uint32_t> words) {
    Buffer& buffer = buffers_.emplace_back();
    buffer = {isa::GpuAddress{buffers_.size() << 32}, std::move(words)};
    memory.map(buffer.address,
               {reinterpret_cast<uint8_t*>(buffer.words.data()), 4 * buffer.words.size()});
    return buffer;
  }

  Device device() { return {memory, *this, options}; }

  Outcome run(const Interface& interface, uint32_t workgroups, Translate translate) {
    return dispatch(device(), make_launch(interface, std::move(translate)), {{workgroups, 1, 1}});
  }

  void on_finding(const Finding& finding) override { findings.push_back(finding); }
  void on_counts(const Counts& stage) override { counts = stage; }
  void on_trace(const TraceStep& step) override { trace.push_back(step); }
  void on_watched_write(const Invocation& invocation, uint32_t /*offset*/) override {
    last_writer = invocation;
  }

  Memory memory;
  Options options;
  std::vector<Finding> findings;
  Counts counts;
  std::vector<TraceStep> trace;
  std::optional<Invocation> last_writer;

 private:
  std::deque<Buffer> buffers_;
};

}  // namespace lockstep::emu::testing
