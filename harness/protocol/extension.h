// VK_LOCKSTEP_emulation, the driver's private device extension: options in, events out.
//
// Only plain data crosses it. Any change to this file raises kExtensionVersion, and a program uses
// the extension only if the device lists exactly that `specVersion`.
#pragma once

#include <vulkan/vulkan_core.h>

#include <cstdint>

namespace lockstep::harness::protocol {

inline constexpr char kExtensionName[] = "VK_LOCKSTEP_emulation";
inline constexpr uint32_t kExtensionVersion = 3;

// Far above the values that Khronos has given out.
inline constexpr auto kDeviceOptionsType = static_cast<VkStructureType>(0x4c530001);
inline constexpr auto kPipelineOptionsType = static_cast<VkStructureType>(0x4c530002);

enum class EventKind : uint32_t {
  kCompiled,      // A stage was built: `statistics`, `code` and `lines`.
  kCompileError,  // A pipeline was refused as invalid, or the compiler failed: `message`.
  kUnsupported,   // A pipeline or a command needs what `message` names.
  kHazard,        // The code breaks `rule`.
  kFault,         // Out of bounds, a value never written, a stuck barrier, no end: `rule`.
  kExecuted,      // A stage ran for one draw or dispatch: `statistics` and `profile`.
  kTrace,         // The traced invocation ran `instruction`: `message` has its values.
  kWatchedWrite,  // `instruction` wrote the watched byte.
  kRemark,        // From the referee: `rule` is one that the shader breaks, or one of those below.
};

// What the referee tells the judge besides the rules that are broken.
// The `statistics` of every remark are "instructions", and "certain", which is 1 for a rule that
// is broken whatever the inputs are.
inline constexpr char kUsesSubgroups[] = "uses subgroups";
inline constexpr char kDependsOnOrder[] = "depends on order";
inline constexpr char kLoopsLong[] = "loops long";  // Past where lavapipe gives up.
inline constexpr char kImprecise[] = "imprecise";   // Vulkan lets a value move far, from here on.
inline constexpr char kWork[] = "work";  // A launch ended: `statistics` has its instructions.

struct Statistic {
  const char* name;
  uint64_t value;
};

inline constexpr uint32_t kUnknown = ~uint32_t{0};

template <class Item>
struct Array {
  const Item* items = nullptr;
  uint32_t count = 0;

  static Array of(const auto& items) { return {items.data(), static_cast<uint32_t>(items.size())}; }
  const Item* begin() const { return items; }
  const Item* end() const { return items + count; }
};

// The code from `offset` up to the next entry came from `line`; 0 if from none.
struct SourceLine {
  uint32_t offset;
  uint32_t line;
};

// Where a stage's cycles went. Units and stalls are in the order of emu/timing's.
struct Profile {
  static constexpr unsigned kStallKinds = 6;

  struct Instruction {
    uint32_t offset;
    uint64_t executions;
    uint64_t stalls[kStallKinds];
  };

  // A stretch of one wave's life: all of it, or a stall at an instruction.
  struct Span {
    uint32_t slot;
    uint64_t begin;
    uint64_t end;
    uint32_t stall;  // Or kUnknown.
    uint32_t offset;
  };

  Array<Statistic> busy;   // Cycles, by unit.
  const char* limit = "";  // The unit that bounds the time, or "latency".
  Array<Statistic> stalls;
  Array<Instruction> instructions;
  Array<Span> timeline;
};

// Strings are never null. Pointers last only as long as the callback.
struct Event {
  EventKind kind = EventKind::kCompiled;
  bool is_error = false;  // False for an allowed rule. An error while running loses the device.
  const char* rule = "";
  const char* message = "";

  VkPipeline pipeline = VK_NULL_HANDLE;  // Null while it is being created.
  uint64_t pipeline_tag = 0;
  VkShaderStageFlags stage = 0;

  uint32_t code_offset = kUnknown;
  const char* instruction = "";
  uint32_t source_line = 0;  // From OpLine. Zero if unknown.

  uint32_t wave = kUnknown;
  uint32_t lane = kUnknown;
  uint32_t invocation[3] = {kUnknown, kUnknown, kUnknown};  // Global id, pixel or vertex index.

  uint32_t statistic_count = 0;
  const Statistic* statistics = nullptr;
  Array<uint8_t> code;
  Array<SourceLine> lines;
  Profile profile;
};

// Called during pipeline creation and queue submission, one event at a time.
using EventCallback = void (*)(const Event* event, void* user_data);

// Null and zero keep the default, which for a pipeline is its device's setting.
struct CompileOptions {
  const char* allocator = nullptr;  // As `--allocator`.
  const char* debug = nullptr;      // As `--debug`.
  uint32_t max_registers = 0;
  bool estimates = false;  // Add the timing model's figures to kCompiled.
  bool validate = false;   // Check the IR after every pass.
};

// What Vulkan leaves to each device.
enum Freedom : uint32_t {
  kUndefinedValues = 1 << 0,
  kRounding = 1 << 1,       // Of the shaders' arithmetic.
  kFixedFunction = 1 << 2,  // Snapping, lines, depth bias, filtering and blending.
  kOrder = 1 << 3,          // Of invocations; and how often a vertex is shaded.
  // No freedom of Vulkan's: counters return one too many, or zero, which shows what depends on
  // them.
  kSkewedCounters = 1 << 4,
};

// The referee executes SPIR-V itself, in place of the compiler and the emulator.
struct RefereeOptions {
  bool enabled = false;
  uint32_t freedoms = 0;        // Those that this run takes.
  uint32_t seed = 0;            // The first four seeds take them to their extremes.
  uint32_t subgroup_size = 0;   // Zero is the device's. A size that a pipeline requires is kept.
  uint32_t undefined_line = 0;  // If not zero, only values from this line count as undefined.
  // The least that Vulkan allows.
  uint32_t subpixel_bits = 4;
  uint32_t subtexel_bits = 4;
};

struct RunOptions {
  const char* allowed_rules = nullptr;  // A comma list of hazard rules that only warn.
  uint32_t threads = 0;                 // Zero means every core.
  uint64_t instruction_limit = 0;       // For one wave, after which it is taken not to end.
  bool timing = false;                  // Count cycles, and send kExecuted.
  bool sanitize = false;                // Check the shaders for undefined behaviour.
  RefereeOptions referee;
};

// Chains to VkDeviceCreateInfo.
struct DeviceOptions {
  VkStructureType sType = kDeviceOptionsType;
  const void* pNext = nullptr;
  CompileOptions compile;
  RunOptions run;
  EventCallback callback = nullptr;
  void* user_data = nullptr;
};

// Runs in place of what the compiler made for a stage, with the same launch state.
struct CodeOverride {
  VkShaderStageFlagBits stage = VK_SHADER_STAGE_COMPUTE_BIT;
  const uint8_t* code = nullptr;
  uint32_t code_bytes = 0;
};

// Chains to VkComputePipelineCreateInfo and VkGraphicsPipelineCreateInfo.
struct PipelineOptions {
  VkStructureType sType = kPipelineOptionsType;
  const void* pNext = nullptr;
  uint64_t tag = 0;  // Comes back in the pipeline's events.
  CompileOptions compile;
  uint32_t override_count = 0;
  const CodeOverride* overrides = nullptr;
};

// What to follow in later submissions.
struct Probe {
  // Trace the invocation of this stage with this global id, pixel or vertex index.
  VkShaderStageFlags trace_stage = 0;
  uint32_t trace_invocation[3] = {};

  // Report each write to one byte of a buffer, or to one texel of an image's first level.
  VkBuffer watch_buffer = VK_NULL_HANDLE;
  VkDeviceSize watch_offset = 0;
  VkImage watch_image = VK_NULL_HANDLE;
  VkOffset3D watch_texel{};
};

// Both come from vkGetDeviceProcAddr, and need an idle queue.
inline constexpr char kSetProbeName[] = "vkSetProbeLOCKSTEP";
using SetProbe = void (*)(VkDevice device, const Probe* probe);

// Replaces all that was chained at creation, so that one device can serve many tests.
inline constexpr char kSetOptionsName[] = "vkSetOptionsLOCKSTEP";
using SetOptions = VkResult (*)(VkDevice device, const DeviceOptions* options);

}  // namespace lockstep::harness::protocol
