#include "compiler/ir/fields.h"

namespace lockstep::compiler::ir {
namespace {

using Name = std::string_view;

constexpr Name kUses[] = {"buffer", "image", "sampler"};
constexpr Name kAtomics[] = {"add",  "imin", "umin", "imax",     "umax",
                             "and",  "or",   "xor",  "exchange", "compare_exchange",
                             "fadd", "fmin", "fmax"};
constexpr Name kAccesses[] = {"plain", "coherent", "read_only", "coherent_read_only"};
constexpr Name kScopes[] = {"none", "subgroup", "workgroup", "device"};
constexpr Name kDims[] = {"1d", "2d", "3d", "cube", "buffer"};
constexpr Name kTypes[] = {"float", "sint", "uint"};
constexpr Name kPlaces[] = {"center", "centroid", "sample"};
// clang-format off
constexpr Name kSystems[] = {
    "local_id_x", "local_id_y", "local_id_z", "local_index",
    "workgroup_id_x", "workgroup_id_y", "workgroup_id_z",
    "workgroup_count_x", "workgroup_count_y", "workgroup_count_z",
    "subgroup_id", "subgroup_count", "subgroup_size", "lane",
    "vertex_index", "instance_index", "base_vertex", "base_instance", "draw_index", "view_index",
    "frag_coord_x", "frag_coord_y", "frag_coord_z", "frag_coord_w", "front_facing",
    "sample_id", "sample_position_x", "sample_position_y", "sample_mask_in",
    "point_coord_x", "point_coord_y", "primitive_id", "layer", "viewport",
    "invocation_id", "patch_vertices", "tess_coord_x", "tess_coord_y"};
constexpr Name kOps[] = {
#define LOCKSTEP_NAME(name, text, ...) text,
    LOCKSTEP_IR_OPCODES(LOCKSTEP_NAME)
#undef LOCKSTEP_NAME
};

constexpr Field kNumberFields[] = {{"n", 0, 64}};
constexpr Field kBindingFields[] = {{"set", 32, 16}, {"binding", 0, 32}, {"use", 48, 16, kUses}};
constexpr Field kMemoryFields[] = {
    {"array", 0, 32}, {"alignment", 32, 16}, {"access", 48, 8, kAccesses},
    {"atomic", 56, 8, kAtomics}};
constexpr Field kBarrierFields[] = {
    {"execution", 0, 8, kScopes}, {"memory", 8, 8, kScopes}, {"shared", 16, 8}, {"global", 24, 8}};
constexpr Field kImageFields[] = {
    {"present", 0, 24}, {"access", 24, 8, kAccesses}, {"dim", 32, 4, kDims},
    {"type", 36, 4, kTypes}, {"arrayed", 40, 1}, {"multisampled", 41, 1}, {"storage", 42, 1},
    {"component", 43, 5}, {"atomic", 48, 8, kAtomics}, {"format", 56, 8}};
constexpr Field kSystemFields[] = {{"value", 0, 8, kSystems}};
constexpr Field kSlotFields[] = {{"location", 0, 8}, {"component", 8, 8}, {"per_patch", 16, 8}};
constexpr Field kBarycentricFields[] = {{"perspective", 0, 8}, {"at", 8, 8, kPlaces}};
constexpr Field kReductionFields[] = {{"op", 0, 8, kOps}, {"cluster", 8, 8}};

}  // namespace

std::span<const Field> fields_of(ImmediateKind kind) {
  switch (kind) {
    case ImmediateKind::kNone: return {};
    case ImmediateKind::kNumber: return kNumberFields;
    case ImmediateKind::kBinding: return kBindingFields;
    case ImmediateKind::kMemory: return kMemoryFields;
    case ImmediateKind::kBarrier: return kBarrierFields;
    case ImmediateKind::kImage: return kImageFields;
    case ImmediateKind::kSystem: return kSystemFields;
    case ImmediateKind::kSlot: return kSlotFields;
    case ImmediateKind::kBarycentric: return kBarycentricFields;
    case ImmediateKind::kReduction: return kReductionFields;
  }
  return {};
}

uint64_t default_immediate(ImmediateKind kind) {
  switch (kind) {
    case ImmediateKind::kMemory: return to_immediate(Memory{});
    case ImmediateKind::kImage: return to_immediate(Image{});
    case ImmediateKind::kBarycentric: return to_immediate(Barycentric{});
    case ImmediateKind::kSystem: return 0xff;  // None, so that each is written.
    default: return 0;
  }
}
// clang-format on

}  // namespace lockstep::compiler::ir
