#include "emu/lanes/run/listener.h"

#include <gtest/gtest.h>

#include <set>

#include "emu/tests/bench.h"

namespace lockstep::emu::testing {
namespace {

using namespace lanes;
using Addresses = std::set<uint64_t>;

// The words of device memory that a dispatch of one workgroup reads, and those that it writes.
std::pair<Addresses, Addresses> reached(Bench& bench, Shape shape, const Translate& translate) {
  struct Listener : AccessListener {
    void on_access(const AccessEvent& event) override {
      if (!event.is_device_memory()) return;
      event.for_each_range([&](unsigned, uint64_t address, uint32_t bytes) {
        for (uint32_t byte = 0; byte < bytes; byte += 4)
          (event.kind == AccessEvent::Kind::kRead ? read : written).insert(address + byte);
      });
    }
    Addresses read;
    Addresses written;
  } listener;
  Device device = bench.device();
  device.add_listener = [&](isa::Stage) -> AccessListener& { return listener; };
  const Interface interface{.shape = shape, .workgroup_size = {4, 1, 1}};
  EXPECT_EQ(dispatch(device, make_launch(interface, translate), {}), Outcome::kDone);
  return {listener.read, listener.written};
}

Addresses words_of(const Bench::Buffer& buffer, std::initializer_list<uint64_t> indices) {
  Addresses addresses;
  for (const uint64_t index : indices) addresses.insert(raw(buffer.address) + 4 * index);
  return addresses;
}

TEST(Listener, SeesTheBytesInBoundsAndNoOthers) {
  for (const Shape shape : kShapes) {
    Bench bench;
    const Bench::Buffer& in = bench.add_buffer(Words(16));
    const Bench::Buffer& out = bench.add_buffer(Words(7));
    const auto [read, written] = reached(bench, shape, [&](Builder& b) {
      const Value index = b.op(Op::kMul, b.input(Input::kLocalIndex), b.constant(3));
      const Value own = b.load(in.at(index), 1, b.active())[0];
      const Value common = b.load(in.at(b.constant(15)), 1, b.active())[0];
      b.store(out.at(index), std::array{own, common}, b.active());
      b.end();
    });
    EXPECT_EQ(read, words_of(in, {0, 3, 6, 9, 15}));
    EXPECT_EQ(written, words_of(out, {0, 1, 3, 4, 6}));
  }
}

TEST(Listener, SeesEachTexelThatAFilterReads) {
  Bench bench;
  const Bench::Buffer& texels = bench.add_buffer(Words(16));
  const Bench::Buffer& out = bench.add_buffer(Words(1));
  isa::ImageView view{.address = texels.address,
                      .extent = {4, 4, 1},
                      .format = isa::array_format(isa::Numeric::kUnorm, 8, 4)};
  view.layout.levels[0] = {0, 64, 16};
  const isa::Sampler linear{isa::Filter::kLinear, isa::Filter::kLinear};
  const auto [read, written] = reached(bench, {}, [&](Builder& b) {
    const ImageAccess sample{.image = {{}, [&](const Lookup&) { return Texels(view); }},
                             .sampler = {{}, [&](const Lookup&) { return linear; }},
                             .coordinates = {b.constant_float(0), b.constant_float(0.5)},
                             .lod = b.constant(0)};
    b.store(out.at(b.constant(0)), std::array{b.image(sample, b.active())[0]}, b.active());
    b.end();
  });
  EXPECT_EQ(read, words_of(texels, {4, 7, 8, 11}));  // The image repeats along x.
}

}  // namespace
}  // namespace lockstep::emu::testing
