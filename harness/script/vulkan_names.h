// The names that scripts use for Vulkan's enumerations, each list in Vulkan's order.
#pragma once

#include "harness/script/tokens.h"

namespace lockstep::harness::script {

// clang-format off
inline constexpr std::string_view kTopologyNames[] = {
    "POINT_LIST", "LINE_LIST", "LINE_STRIP", "TRIANGLE_LIST", "TRIANGLE_STRIP", "TRIANGLE_FAN",
    "LINE_LIST_WITH_ADJACENCY", "LINE_STRIP_WITH_ADJACENCY", "TRIANGLE_LIST_WITH_ADJACENCY",
    "TRIANGLE_STRIP_WITH_ADJACENCY", "PATCH_LIST"};
inline constexpr std::string_view kGlTopologyNames[] = {
    "POINTS", "LINES", "LINE_STRIP", "TRIANGLES", "TRIANGLE_STRIP", "TRIANGLE_FAN",
    "LINES_ADJACENCY", "LINE_STRIP_ADJACENCY", "TRIANGLES_ADJACENCY", "TRIANGLE_STRIP_ADJACENCY",
    "PATCHES"};
inline constexpr std::string_view kPolygonModeNames[] = {"FILL", "LINE", "POINT"};
inline constexpr std::string_view kCullModeNames[] = {
    "NONE", "FRONT_BIT", "BACK_BIT", "FRONT_AND_BACK"};
inline constexpr std::string_view kFrontFaceNames[] = {"COUNTER_CLOCKWISE", "CLOCKWISE"};
inline constexpr std::string_view kCompareOpNames[] = {
    "NEVER", "LESS", "EQUAL", "LESS_OR_EQUAL", "GREATER", "NOT_EQUAL", "GREATER_OR_EQUAL", "ALWAYS"};
inline constexpr std::string_view kStencilOpNames[] = {
    "KEEP", "ZERO", "REPLACE", "INCREMENT_AND_CLAMP", "DECREMENT_AND_CLAMP", "INVERT",
    "INCREMENT_AND_WRAP", "DECREMENT_AND_WRAP"};
inline constexpr std::string_view kLogicOpNames[] = {
    "CLEAR", "AND", "AND_REVERSE", "COPY", "AND_INVERTED", "NO_OP", "XOR", "OR", "NOR", "EQUIVALENT",
    "INVERT", "OR_REVERSE", "COPY_INVERTED", "OR_INVERTED", "NAND", "SET"};
inline constexpr std::string_view kBlendFactorNames[] = {
    "ZERO", "ONE", "SRC_COLOR", "ONE_MINUS_SRC_COLOR", "DST_COLOR", "ONE_MINUS_DST_COLOR",
    "SRC_ALPHA", "ONE_MINUS_SRC_ALPHA", "DST_ALPHA", "ONE_MINUS_DST_ALPHA", "CONSTANT_COLOR",
    "ONE_MINUS_CONSTANT_COLOR", "CONSTANT_ALPHA", "ONE_MINUS_CONSTANT_ALPHA", "SRC_ALPHA_SATURATE",
    "SRC1_COLOR", "ONE_MINUS_SRC1_COLOR", "SRC1_ALPHA", "ONE_MINUS_SRC1_ALPHA"};
inline constexpr std::string_view kBlendOpNames[] = {
    "ADD", "SUBTRACT", "REVERSE_SUBTRACT", "MIN", "MAX"};
inline constexpr std::string_view kAdvancedBlendOpNames[] = {
    "ZERO", "SRC", "DST", "SRC_OVER", "DST_OVER", "SRC_IN", "DST_IN", "SRC_OUT", "DST_OUT",
    "SRC_ATOP", "DST_ATOP", "XOR", "MULTIPLY", "SCREEN", "OVERLAY", "DARKEN", "LIGHTEN",
    "COLORDODGE", "COLORBURN", "HARDLIGHT", "SOFTLIGHT", "DIFFERENCE", "EXCLUSION", "INVERT",
    "INVERT_RGB", "LINEARDODGE", "LINEARBURN", "VIVIDLIGHT", "LINEARLIGHT", "PINLIGHT", "HARDMIX",
    "HSL_HUE", "HSL_SATURATION", "HSL_COLOR", "HSL_LUMINOSITY", "PLUS", "PLUS_CLAMPED",
    "PLUS_CLAMPED_ALPHA", "PLUS_DARKER", "MINUS", "MINUS_CLAMPED", "CONTRAST", "INVERT_OVG", "RED",
    "GREEN", "BLUE"};
inline constexpr std::string_view kFilterNames[] = {"NEAREST", "LINEAR"};
inline constexpr std::string_view kAddressModeNames[] = {
    "REPEAT", "MIRRORED_REPEAT", "CLAMP_TO_EDGE", "CLAMP_TO_BORDER", "MIRROR_CLAMP_TO_EDGE"};
inline constexpr std::string_view kBorderColourNames[] = {
    "FLOAT_TRANSPARENT_BLACK", "INT_TRANSPARENT_BLACK", "FLOAT_OPAQUE_BLACK", "INT_OPAQUE_BLACK",
    "FLOAT_OPAQUE_WHITE", "INT_OPAQUE_WHITE"};
// clang-format on

inline constexpr EnumNames kTopologies{"VK_PRIMITIVE_TOPOLOGY_", kTopologyNames};
inline constexpr EnumNames kGlTopologies{"GL_", kGlTopologyNames};
inline constexpr EnumNames kPolygonModes{"VK_POLYGON_MODE_", kPolygonModeNames};
inline constexpr EnumNames kCullModes{"VK_CULL_MODE_", kCullModeNames};
inline constexpr EnumNames kFrontFaces{"VK_FRONT_FACE_", kFrontFaceNames};
inline constexpr EnumNames kCompareOps{"VK_COMPARE_OP_", kCompareOpNames};
inline constexpr EnumNames kStencilOps{"VK_STENCIL_OP_", kStencilOpNames};
inline constexpr EnumNames kLogicOps{"VK_LOGIC_OP_", kLogicOpNames};
inline constexpr EnumNames kBlendFactors{"VK_BLEND_FACTOR_", kBlendFactorNames};
inline constexpr EnumNames kBlendOps{"VK_BLEND_OP_", kBlendOpNames};
inline constexpr EnumNames kAdvancedBlendOps{"VK_BLEND_OP_", kAdvancedBlendOpNames,
                                             VK_BLEND_OP_ZERO_EXT};
inline constexpr EnumNames kFilters{"VK_FILTER_", kFilterNames};
inline constexpr EnumNames kAddressModes{"VK_SAMPLER_ADDRESS_MODE_", kAddressModeNames};
inline constexpr EnumNames kBorderColours{"VK_BORDER_COLOR_", kBorderColourNames};

}  // namespace lockstep::harness::script
