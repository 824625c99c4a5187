// PIPELINE and DERIVE_PIPELINE.
#pragma once

#include "harness/script/amber/types.h"

namespace lockstep::harness::script::amber {

// After either keyword.
void read_pipeline(Context& context, const Types& types, bool derived);

// A buffer takes its size from the framebuffer that it is attached to.
void size_attachments(Context& context, const Framebuffer& framebuffer);

}  // namespace lockstep::harness::script::amber
