// The command streamer of one hardware context. Its state lasts from one batch to the next.
#pragma once

#include "harness/shim/gen/graphics.h"
#include "harness/shim/gen/media.h"

namespace lockstep::harness::shim::gen {

class Streamer {
 public:
  explicit Streamer(Gpu& gpu)
      : gpu_(gpu), state_(gpu), media_(gpu, state_), graphics_(gpu, state_) {}

  // Throws an Error for anything unknown.
  void run(isa::GpuAddress batch);

 private:
  void execute(Packet packet);
  uint32_t& reg(uint32_t offset);
  uint64_t read_pair(uint32_t offset);
  void load_registers(Packet packet);
  void calculate(Packet packet);
  void set_predicate(uint32_t header);
  void check_semaphore(Packet packet);
  void finish_pipe_control(Packet packet);
  void walk(Packet packet);
  void draw(Packet packet);
  bool predicate();

  Gpu& gpu_;
  State state_;
  MediaPipeline media_;
  GraphicsPipeline graphics_;
  std::map<uint32_t, uint32_t> registers_;
  bool gpgpu_selected_ = false;
};

}  // namespace lockstep::harness::shim::gen
