// The shim's common layer and its amdgpu, driven by ioctls as a driver would; and the Adreno's
// packets, since Debian has no Turnip to send them.
#include <amdgpu_drm.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstring>
#include <thread>

#include "harness/shim/adreno/command_processor.h"
#include "harness/shim/gcn/amdgpu.h"
#include "harness/shim/node.h"
#include "harness/shim/paths.h"
#include "isa/adreno/raster_registers.h"
#include "isa/gcn/text.h"

namespace lockstep::harness::shim {
namespace {

using testing::HasSubstr;
using Words = std::vector<uint32_t>;

constexpr uint64_t kCommands = 0x100000, kCode = 0x200000, kData = 0x300000;

uint64_t pointer(const void* address) { return reinterpret_cast<uintptr_t>(address); }

Words packet(unsigned opcode, Words body) {
  body.insert(body.begin(), 3u << 30 | static_cast<uint32_t>(body.size() - 1) << 16 | opcode << 8);
  return body;
}

Words set_register(uint32_t address, Words values) {
  values.insert(values.begin(), (address - 0xb000) / 4);
  return packet(0x76, values);
}

class Amdgpu : public testing::Test {
 protected:
  Amdgpu() : node(gcn::kAmdgpu, reporter) {
    reporter.set_options(
        {.callback = [](const protocol::Event* event,
                        void* text) { static_cast<std::string*>(text)->append(event->message); },
         .user_data = &messages});
    commands = add_buffer(kCommands);
    code = add_buffer(kCode);
    data = add_buffer(kData);
  }

  std::span<uint32_t> add_buffer(uint64_t address) {
    drm_amdgpu_gem_create create{.in = {.bo_size = 4096}};
    EXPECT_EQ(node.ioctl(DRM_IOCTL_AMDGPU_GEM_CREATE, &create), 0);
    last_handle = create.out.handle;
    drm_amdgpu_gem_va map{.handle = last_handle,
                          .operation = AMDGPU_VA_OP_MAP,
                          .va_address = address,
                          .map_size = 4096};
    EXPECT_EQ(node.ioctl(DRM_IOCTL_AMDGPU_GEM_VA, &map), 0);
    return {reinterpret_cast<uint32_t*>(node.buffers().at(last_handle).bytes.data()), 1024};
  }

  int submit(const std::vector<Words>& packets) {
    auto end = commands.begin();
    for (const Words& words : packets) end = std::ranges::copy(words, end).out;
    const drm_amdgpu_cs_chunk_ib buffer{
        .va_start = kCommands, .ib_bytes = static_cast<uint32_t>(4 * (end - commands.begin()))};
    const drm_amdgpu_cs_chunk chunk{AMDGPU_CHUNK_ID_IB, sizeof(buffer) / 4, pointer(&buffer)};
    const uint64_t chunks = pointer(&chunk);
    drm_amdgpu_cs request{.in = {.num_chunks = 1, .chunks = pointer(&chunks)}};
    return node.ioctl(DRM_IOCTL_AMDGPU_CS, &request);
  }

  // Workgroups 1 and 2, of four invocations and of three. s[0:1] is the data, and s2 the workgroup.
  int dispatch(const std::string& assembly) {
    const isa::Code bytes = isa::gcn::assemble(assembly, "test.s");
    std::memcpy(code.data(), bytes.data(), bytes.size());
    return submit({set_register(0xb810, {1, 0, 0, 3 << 16 | 4, 1 << 16 | 1, 1 << 16 | 1}),
                   set_register(0xb830, {kCode >> 8, 0}),
                   set_register(0xb848, {0, 1 << 7 | 2 << 1}), set_register(0xb900, {kData, 0}),
                   packet(0x15, {3, 1, 1, 3})});
  }

  std::string messages;
  Reporter reporter;
  Node node;
  uint32_t last_handle = 0;
  std::span<uint32_t> commands, code, data;
};

TEST_F(Amdgpu, FillsCopiesAndWrites) {
  EXPECT_EQ(
      submit({packet(0x50, {2u << 29, 7, 0, kData, 0, 8}), packet(0x37, {5 << 8, kData + 8, 0, 9}),
              packet(0x50, {0, kData + 4, 0, kData + 16, 0, 8})}),
      0);
  EXPECT_THAT(data.first(7), testing::ElementsAre(7, 7, 9, 0, 7, 9, 0));
}

TEST_F(Amdgpu, DispatchesFromABaseWithAPartialGroupAndNoticesNewCode) {
  for (const uint32_t value : {5, 6}) {
    EXPECT_EQ(dispatch(fmt::format(
                  "v_lshl_add_u32 v0, s2, 2, v0\nv_lshlrev_b32 v0, 2, v0\nv_mov_b32 v1, {}\n"
                  "global_store_dword v0, v1, s[0:1]\ns_endpgm",
                  value)),
              0)
        << messages;
    EXPECT_EQ(std::ranges::count(data, value), 7);
    EXPECT_EQ(std::ranges::count(data.subspan(4, 7), value), 7);
  }
}

TEST_F(Amdgpu, AHazardFailsTheSubmission) {
  EXPECT_EQ(dispatch("s_load_dword s3, s[0:1], 0\nv_mov_b32 v0, s3\ns_endpgm"), EIO);
  EXPECT_THAT(messages, HasSubstr("gcn.lgkmcnt"));
}

TEST_F(Amdgpu, WhatIsUnknownIsNamed) {
  for (const auto& [words, message] : {std::pair{packet(0x1e, {0}), "PM4 packet 0x1e"},
                                       {set_register(0xb880, {0}), "register 0xb880"},
                                       {packet(0x2d, {3, 2}), "VGT_PRIMITIVE_TYPE 0"},
                                       {packet(0x15, {1}), "too short"},
                                       {packet(0x3f, {kCommands, 0, 4}), "nested too deeply"}}) {
    EXPECT_EQ(submit({words}), EIO);
    EXPECT_THAT(std::exchange(messages, ""), HasSubstr(message));
  }
}

TEST_F(Amdgpu, ClosingABufferUnmapsIt) {
  drm_gem_close close{.handle = last_handle};
  EXPECT_EQ(node.ioctl(DRM_IOCTL_GEM_CLOSE, &close), 0);
  EXPECT_EQ(submit({packet(0x37, {5 << 8, kData, 0, 9})}), EIO);
  EXPECT_THAT(messages, HasSubstr("0x300000"));
}

class AdrenoPackets : public testing::Test {
 protected:
  AdrenoPackets() {
    for (const uint64_t address : {kCommands, kData}) {
      gpu.map(gpu.buffers.create(4096), isa::GpuAddress{address});
    }
  }

  static Words with_header(uint32_t header, Words body) {
    body.insert(body.begin(), header | body.size());
    return body;
  }
  static Words command(uint32_t opcode, Words body) {
    return with_header(7u << 28 | opcode << 16, std::move(body));
  }
  static Words set(uint32_t first, Words values) {
    return with_header(4u << 28 | first << 8, std::move(values));
  }

  // Returns the error, if there is one.
  std::string run(const std::vector<Words>& packets) {
    Words stream;
    for (const Words& words : packets) stream.insert(stream.end(), words.begin(), words.end());
    gpu.write(isa::GpuAddress{kCommands}, stream);
    const auto result = attempt([&] {
      adreno::CommandProcessor(gpu).run(isa::GpuAddress{kCommands}, stream.size());
      return true;
    });
    return result ? "" : result.error().what();
  }

  Reporter reporter;
  Gpu gpu{isa::Target::kAdreno, reporter};
};

TEST_F(AdrenoPackets, WriteSubtractAndFill) {
  constexpr uint32_t kR32Uint = 0x4b, kSolidWords = 7 << 24 | 15 << 20 | 1 << 7;
  EXPECT_EQ(run({command(0x3d, {kData, 0, 50, 8}),
                 command(0x73, {1 << 1, kData + 8, 0, kData, 0, kData + 4, 0}),
                 set(isa::adreno::regs::kRb2dBlitControl, {kSolidWords}),
                 set(isa::adreno::regs::kRb2dTargetInfo, {kR32Uint, kData, 0, 1}),
                 set(isa::adreno::regs::kRb2dSolidColor, {7}),
                 set(isa::adreno::regs::kGras2dTopLeft, {4, 5}), command(0x2c, {3})}),
            "");
  EXPECT_THAT(gpu.words(isa::GpuAddress{kData}, 7), testing::ElementsAre(50, 8, 42, 0, 7, 7, 0));
}

TEST_F(AdrenoPackets, WhatCannotBeDoneIsNamed) {
  EXPECT_THAT(run({command(0x65, {4})}), HasSubstr("TU_DEBUG=sysmem"));
  EXPECT_THAT(run({command(0x3d, {kData})}), HasSubstr("too short"));
  EXPECT_THAT(run({command(0x3c, {0x13, kData, 0, 1, ~0u})}), HasSubstr("waits for a write"));
}

TEST(ShimSyncs, AWaitEndsWhenAnotherThreadSignalsItsPoint) {
  Syncs syncs;
  const std::array handles{syncs.create(false), syncs.create(false)};
  const std::array<uint64_t, 2> points{0, 5};
  syncs.signal(handles[1], 4);
  EXPECT_EQ(syncs.wait(handles, points, false, 0), std::nullopt);
  const std::jthread other([&] { syncs.signal(handles[1], 6); });
  EXPECT_EQ(syncs.wait(handles, points, false, INT64_MAX), 1);
  EXPECT_EQ(syncs.wait(handles, points, true, 0), std::nullopt);
}

TEST(ShimPaths, OnlyTheShimsNodesExist) {
  EXPECT_EQ(list_folder("/dev/dri").size(), kernel_drivers().size());
  EXPECT_TRUE(is_replaced("/dev/dri/card0"));
  EXPECT_FALSE(find_entry("/dev/dri/card0"));
  EXPECT_FALSE(is_replaced("/dev/drive"));
}

}  // namespace
}  // namespace lockstep::harness::shim
