// Makes a vertex shader's built-in outputs readable.
#pragma once

#include "harness/script/bare/draft.h"

namespace lockstep::harness::script {

// The module, with a few instructions added before its entry point returns. They copy each built-in
// output that it wrote to an ordinary output of that name. Then they make the vertex a point of one
// pixel, which nothing clips, at the position in a new attribute. So no result depends on where the
// shader put the vertex.
std::vector<uint32_t> capture_built_ins(const std::vector<uint32_t>& words, Subject& vertex,
                                        uint32_t attribute);

}  // namespace lockstep::harness::script
