// What a SPIR-V module reads and writes.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/pipeline.h"
#include "support/error.h"

namespace lockstep::compiler::frontend {

struct ScalarType {
  enum class Kind : uint8_t { kUnsigned, kSigned, kFloat };

  Kind kind = Kind::kUnsigned;
  uint8_t bits = 32;

  bool operator==(const ScalarType&) const = default;
};

struct ConstantInfo {
  uint32_t id = 0;
  ScalarType type;  // A boolean is an unsigned word.
};

struct EntryPointInfo {
  std::string name;
  std::optional<isa::Stage> stage;  // None for a stage that Lockstep lacks.
  std::string model;                // As SPIR-V names it: "GLCompute", "Geometry".
};

struct ModuleInfo {
  unsigned spirv_minor = 0;
  std::vector<EntryPointInfo> entry_points;
  std::vector<std::string> capabilities;  // As SPIR-V names them: "Float64".
  std::vector<std::string> extensions;
  std::vector<ConstantInfo> constants;  // Those that can be specialized.
};

// Works on any well-formed module, whether or not Lockstep can compile it.
Result<ModuleInfo> describe_module(std::span<const uint32_t> words);

// The scalars of a buffer block. A runtime array goes on without end.
class BlockLayout {
 public:
  // A scalar, an array of node `element`, or a structure.
  struct Member {
    uint32_t offset = 0;
    uint32_t node = 0;
    std::string name;
  };
  struct Node {
    std::optional<ScalarType> scalar;
    uint32_t element = 0;
    uint32_t count = 0;  // With a stride, 0 means a runtime array.
    uint32_t stride = 0;
    std::vector<Member> members;  // By offset.
  };

  BlockLayout() = default;
  // Nodes refer to earlier ones only, and the last is the block.
  explicit BlockLayout(std::vector<Node> nodes) : nodes_(std::move(nodes)) {}

  // Visits, by rising offset, each scalar that lies wholly in the first `size` bytes.
  void for_each_scalar(uint64_t size,
                       const std::function<void(uint64_t offset, ScalarType)>& visit) const;

 private:
  std::vector<Node> nodes_;
};

// How one entry point uses a resource or an output.
struct Usage {
  bool read = false;
  bool written = false;
};

enum class DescriptorKind : uint8_t {
  kUniformBuffer,
  kStorageBuffer,
  kSampler,
  kSampledImage,
  kCombinedImageSampler,
  kStorageImage,
  kUniformTexelBuffer,
  kStorageTexelBuffer,
  kInputAttachment,
};

struct Binding {
  std::string name;
  uint32_t set = 0;
  uint32_t binding = 0;
  uint32_t count = 1;  // 0 for a runtime array of descriptors.
  DescriptorKind kind = DescriptorKind::kUniformBuffer;
  BlockLayout layout;  // Buffers.
  ScalarType texel;    // Images and texel buffers.
  Usage usage;

  // Images, as OpTypeImage has them.
  uint32_t dim = 0;
  uint32_t format = 0;
  bool compares = false;
  bool arrayed = false;
  bool multisampled = false;
};

// One location's worth of a user-defined input or output.
struct Varying {
  std::string name;
  uint32_t location = 0;
  uint32_t component = 0;
  uint32_t component_count = 0;
  ScalarType type;
  Usage usage;
  uint8_t components_written = 0;  // Of an output's whole location, a bit for each.
};

struct Reflection {
  isa::Stage stage = isa::Stage::kCompute;
  std::array<uint32_t, 3> workgroup_size{1, 1, 1};
  uint32_t shared_bytes = 0;
  std::vector<Binding> bindings;  // All that the module declares. Aliases share their numbers.
  BlockLayout push_constants;
  std::vector<Varying> inputs;
  std::vector<Varying> outputs;
  Usage device_address;  // Whatever is reached through buffer device addresses.
};

// An empty name stands for the stage's first entry point. Fails, with kUnsupported and the
// feature's name, on a shader that Lockstep cannot compile.
Result<Reflection> reflect(std::span<const uint32_t> words, isa::Stage stage,
                           std::string_view entry_point = {},
                           std::span<const Specialization> specialization = {});

}  // namespace lockstep::compiler::frontend
