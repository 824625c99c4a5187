// Render passes, which become one `Rendering` for each subpass, and dynamic rendering.
#pragma once

#include "harness/driver/pipelines/graphics_state.h"

namespace lockstep::harness::driver {

struct Attachment {
  const ImageView* view = nullptr;  // Null if unused.
  VkImageAspectFlags aspect = VK_IMAGE_ASPECT_COLOR_BIT;
  const ImageView* resolve_view = nullptr;
  VkResolveModeFlagBits resolve_mode = VK_RESOLVE_MODE_NONE;
};

struct Rendering {
  VkRect2D area{};
  uint32_t layers = 1;
  uint32_t view_mask = 0;
  std::vector<Attachment> colors;
  Attachment depth;
  Attachment stencil;
  bool reads_depth_stencil = false;  // As an input attachment too.
};

namespace sync {
class Work;
}

// Counts the whole render area as touched, as the attachment's load and store may do.
void touch(sync::Work& work, const Rendering& rendering, const Attachment& attachment, bool writes);

// Of a pipeline that `discards` every primitive, only the views are sure to be given.
AttachmentFormats attachment_formats(const VkGraphicsPipelineCreateInfo& info, bool discards);

}  // namespace lockstep::harness::driver
