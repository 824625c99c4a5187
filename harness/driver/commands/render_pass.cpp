#include "harness/driver/commands/render_pass.h"

#include "harness/driver/api/formats.h"
#include "harness/driver/commands/traffic.h"
#include "harness/driver/sync/barriers.h"
#include "support/bits.h"

namespace lockstep::harness::driver {

struct RenderPass : Object {
  struct Description {
    VkFormat format;
    VkImageAspectFlags cleared;
    size_t first_subpass = SIZE_MAX;
    uint32_t view_mask = 0;  // Of all the subpasses that use it.
  };

  // Attachments by number, or VK_ATTACHMENT_UNUSED.
  struct Subpass {
    std::vector<uint32_t> colors;
    std::vector<uint32_t> resolves;
    uint32_t depth_stencil = VK_ATTACHMENT_UNUSED;
    uint32_t depth_stencil_resolve = VK_ATTACHMENT_UNUSED;
    VkResolveModeFlagBits depth_mode = VK_RESOLVE_MODE_NONE;
    VkResolveModeFlagBits stencil_mode = VK_RESOLVE_MODE_NONE;
    uint32_t view_mask = 0;
    bool reads_depth_stencil = false;
    sync::Dependencies waits;
  };

  std::vector<Description> attachments;
  std::vector<Subpass> subpasses;
  sync::Dependencies afterwards;
};

struct Framebuffer : Object {
  std::vector<VkImageView> views;  // Empty if they come with each render pass.
  uint32_t layers = 1;
};

namespace {

using enum sync::Use::Kind;

constexpr VkImageAspectFlags kColor = VK_IMAGE_ASPECT_COLOR_BIT;
constexpr VkImageAspectFlags kDepth = VK_IMAGE_ASPECT_DEPTH_BIT;
constexpr VkImageAspectFlags kStencil = VK_IMAGE_ASPECT_STENCIL_BIT;

template <class Info>
void add_attachments(const Info& info, RenderPass& pass) {
  for (const auto& attachment : std::span(info.pAttachments, info.attachmentCount)) {
    VkImageAspectFlags cleared = 0;
    if (attachment.loadOp == VK_ATTACHMENT_LOAD_OP_CLEAR) cleared |= kColor | kDepth;
    if (attachment.stencilLoadOp == VK_ATTACHMENT_LOAD_OP_CLEAR) cleared |= kStencil;
    pass.attachments.push_back({attachment.format, cleared & format_aspects(attachment.format)});
  }
}

// Notes that the last subpass so far uses an attachment, and gives its number.
template <class Reference>
uint32_t use(RenderPass& pass, const Reference* reference) {
  if (!reference || reference->attachment == VK_ATTACHMENT_UNUSED) return VK_ATTACHMENT_UNUSED;
  RenderPass::Description& description = pass.attachments.at(reference->attachment);
  description.first_subpass = std::min(description.first_subpass, pass.subpasses.size() - 1);
  description.view_mask |= pass.subpasses.back().view_mask;
  return reference->attachment;
}

template <class Info>
RenderPass::Subpass& add_subpass(const Info& info, uint32_t view_mask, RenderPass& pass) {
  RenderPass::Subpass& subpass = pass.subpasses.emplace_back();
  subpass.view_mask = view_mask;
  subpass.depth_stencil = use(pass, info.pDepthStencilAttachment);
  for (uint32_t i = 0; i < info.inputAttachmentCount; ++i) {
    const uint32_t input = use(pass, &info.pInputAttachments[i]);
    subpass.reads_depth_stencil |= input != VK_ATTACHMENT_UNUSED && input == subpass.depth_stencil;
  }
  for (uint32_t i = 0; i < info.colorAttachmentCount; ++i) {
    subpass.colors.push_back(use(pass, &info.pColorAttachments[i]));
    subpass.resolves.push_back(
        use(pass, info.pResolveAttachments ? &info.pResolveAttachments[i] : nullptr));
  }
  return subpass;
}

// One within a subpass only permits barriers. Where none leads out of the pass, Vulkan adds one
// that makes attachments available.
template <class Info>
void add_dependencies(const Info& info, RenderPass& pass) {
  for (const auto& each : std::span(info.pDependencies, info.dependencyCount)) {
    if (each.srcSubpass == each.dstSubpass) continue;
    sync::Dependencies& waits = each.dstSubpass == VK_SUBPASS_EXTERNAL
                                    ? pass.afterwards
                                    : pass.subpasses.at(each.dstSubpass).waits;
    waits.emplace_back(sync::dependency_of(each)).subpass = each.srcSubpass;
  }
  if (!pass.afterwards.empty()) return;
  pass.afterwards.push_back(
      {{VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT,
        VK_ACCESS_2_COLOR_ATTACHMENT_WRITE_BIT | VK_ACCESS_2_DEPTH_STENCIL_ATTACHMENT_WRITE_BIT}});
}

VkResult CreateRenderPass(VkDevice, const VkRenderPassCreateInfo* info, Allocator,
                          VkRenderPass* handle) {
  const auto* multiview = find_in_chain<VkRenderPassMultiviewCreateInfo>(
      info->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO);
  RenderPass pass;
  add_attachments(*info, pass);
  for (uint32_t i = 0; i < info->subpassCount; ++i) {
    const bool has_views = multiview != nullptr && multiview->subpassCount != 0;
    add_subpass(info->pSubpasses[i], has_views ? multiview->pViewMasks[i] : 0, pass);
  }
  add_dependencies(*info, pass);
  return publish(std::move(pass), handle);
}

VkResult CreateRenderPass2(VkDevice, const VkRenderPassCreateInfo2* info, Allocator,
                           VkRenderPass* handle) {
  RenderPass pass;
  add_attachments(*info, pass);
  for (const auto& description : std::span(info->pSubpasses, info->subpassCount)) {
    RenderPass::Subpass& subpass = add_subpass(description, description.viewMask, pass);
    const auto* resolve = find_in_chain<VkSubpassDescriptionDepthStencilResolve>(
        description.pNext, VK_STRUCTURE_TYPE_SUBPASS_DESCRIPTION_DEPTH_STENCIL_RESOLVE);
    if (resolve == nullptr) continue;
    subpass.depth_stencil_resolve = use(pass, resolve->pDepthStencilResolveAttachment);
    subpass.depth_mode = resolve->depthResolveMode;
    subpass.stencil_mode = resolve->stencilResolveMode;
  }
  add_dependencies(*info, pass);
  return publish(std::move(pass), handle);
}

void GetRenderAreaGranularity(VkDevice, VkRenderPass, VkExtent2D* granularity) {
  *granularity = {1, 1};
}

VkResult CreateFramebuffer(VkDevice, const VkFramebufferCreateInfo* info, Allocator,
                           VkFramebuffer* handle) {
  Framebuffer framebuffer{.layers = info->layers};
  if ((info->flags & VK_FRAMEBUFFER_CREATE_IMAGELESS_BIT) == 0) {
    framebuffer.views.assign(info->pAttachments, info->pAttachments + info->attachmentCount);
  }
  return publish(std::move(framebuffer), handle);
}

// Part of the layers of a framebuffer. Under multiview, the views replace them.
struct Region {
  VkClearRect rect;
  uint32_t view_mask;

  template <class Visit>
  void for_each_layer(Visit visit) const {
    for_each_bit(view_mask, visit);
    for (uint32_t i = 0; view_mask == 0 && i < rect.layerCount; ++i) visit(rect.baseArrayLayer + i);
  }

  Box box(const ImageView& view, VkImageAspectFlags aspect, uint32_t layer) const {
    const auto [offset, extent] = rect.rect;
    Box box = image_box(*view.image,
                        {aspect, view.range.baseMipLevel, view.range.baseArrayLayer + layer, 1},
                        {offset.x, offset.y, 0}, {extent.width, extent.height, 1});
    box.format = aspect_format(view.format, aspect);
    return box;
  }
};

void clear(const Execution& run, const Attachment& attachment, const Region& region,
           const VkClearValue& value) {
  if (attachment.view == nullptr) return;
  Traffic traffic(run, {.name = "attachment clear",
                        .writing = sync::attachment_use(attachment.aspect, kWrite)});
  region.for_each_layer([&](uint32_t layer) {
    fill(traffic.write(region.box(*attachment.view, attachment.aspect, layer)), attachment.aspect,
         value);
  });
  traffic.finish();
}

// What a load operation clears.
struct Clear {
  Attachment attachment;
  Region region;
  VkClearValue value;
};

Command begin(Rendering rendering, std::vector<Clear> clears, bool resumes = false) {
  return [rendering = std::move(rendering), clears = std::move(clears), resumes](Execution& run) {
    if (!resumes) run.device.scheduler->checker.begin_rendering();
    for (const auto& [attachment, region, value] : clears) clear(run, attachment, region, value);
    run.rendering = rendering;
  };
}

void resolve(const Execution& run, const Attachment& attachment, const Region& region) {
  if (!attachment.view || !attachment.resolve_view || !attachment.resolve_mode) return;
  // Depth and stencil are resolved in the stage of colours too.
  Traffic traffic(run, {"attachment resolve", sync::attachment_use(kColor, kRead),
                        sync::attachment_use(kColor, kWrite)});
  region.for_each_layer([&](uint32_t layer) {
    resolve(traffic.read(region.box(*attachment.view, attachment.aspect, layer)),
            traffic.write(region.box(*attachment.resolve_view, attachment.aspect, layer)),
            attachment.resolve_mode);
  });
  traffic.finish();
}

void CmdEndRendering(VkCommandBuffer buffer) {
  record(buffer, [](Execution& run) {
    const Rendering rendering = std::exchange(run.rendering, {});
    const Region region{{rendering.area, 0, rendering.layers}, rendering.view_mask};
    for (const Attachment& color : rendering.colors) resolve(run, color, region);
    resolve(run, rendering.depth, region);
    resolve(run, rendering.stencil, region);
  });
}

// A suspended instance may resolve early: only its last resolve can be seen.
void CmdBeginRendering(VkCommandBuffer buffer, const VkRenderingInfo* info) {
  const Region region{{info->renderArea, 0, info->layerCount}, info->viewMask};
  std::vector<Clear> clears;
  const auto load = [&](const VkRenderingAttachmentInfo* given, VkImageAspectFlags aspect) {
    if (given == nullptr) return Attachment();
    const Attachment attachment{from(given->imageView), aspect, from(given->resolveImageView),
                                given->resolveMode};
    if (given->loadOp == VK_ATTACHMENT_LOAD_OP_CLEAR &&
        !(info->flags & VK_RENDERING_RESUMING_BIT)) {
      clears.push_back({attachment, region, given->clearValue});
    }
    return attachment;
  };
  Rendering rendering{.area = info->renderArea,
                      .layers = info->layerCount,
                      .view_mask = info->viewMask,
                      .depth = load(info->pDepthAttachment, kDepth),
                      .stencil = load(info->pStencilAttachment, kStencil)};
  for (const auto& color : std::span(info->pColorAttachments, info->colorAttachmentCount)) {
    rendering.colors.push_back(load(&color, kColor));
  }
  const bool resumes = (info->flags & VK_RENDERING_RESUMING_BIT) != 0;
  record(buffer, begin(std::move(rendering), std::move(clears), resumes));
}

Rendering lower(const RenderPass::Subpass& subpass, std::span<const VkImageView> views,
                Rendering rendering) {
  const auto view = [&](uint32_t index, VkImageAspectFlags aspect) -> const ImageView* {
    if (index >= views.size()) return nullptr;
    return (from(views[index])->image->aspects & aspect) != 0 ? from(views[index]) : nullptr;
  };
  const auto attachment = [&](uint32_t index, uint32_t target, VkImageAspectFlags aspect,
                              VkResolveModeFlagBits mode) {
    return Attachment{view(index, aspect), aspect, view(target, aspect), mode};
  };
  rendering.view_mask = subpass.view_mask;
  rendering.reads_depth_stencil = subpass.reads_depth_stencil;
  for (size_t i = 0; i < subpass.colors.size(); ++i) {
    rendering.colors.push_back(
        attachment(subpass.colors[i], subpass.resolves[i], kColor, VK_RESOLVE_MODE_AVERAGE_BIT));
  }
  const uint32_t target = subpass.depth_stencil_resolve;
  rendering.depth = attachment(subpass.depth_stencil, target, kDepth, subpass.depth_mode);
  rendering.stencil = attachment(subpass.depth_stencil, target, kStencil, subpass.stencil_mode);
  return rendering;
}

void begin_next_subpass(VkCommandBuffer buffer) {
  std::vector<Command>& subpasses = from(buffer)->subpasses;
  if (subpasses.empty()) invalid("a render pass has no further subpass");
  record(buffer, std::move(subpasses.front()));
  subpasses.erase(subpasses.begin());
}

// An attachment is cleared at its first use, since until then its memory may be another's.
std::vector<Clear> clears_of(size_t subpass, const VkRenderPassBeginInfo& info,
                             std::span<const VkImageView> views) {
  const VkClearRect rect{info.renderArea, 0, from(info.framebuffer)->layers};
  std::vector<Clear> clears;
  for (size_t i = 0; i < std::min<size_t>(views.size(), info.clearValueCount); ++i) {
    const RenderPass::Description& description = from(info.renderPass)->attachments.at(i);
    if (description.first_subpass != subpass) continue;
    for_each_bit(description.cleared, [&](unsigned bit) {
      clears.push_back(
          {{from(views[i]), 1u << bit}, {rect, description.view_mask}, info.pClearValues[i]});
    });
  }
  return clears;
}

void CmdBeginRenderPass(VkCommandBuffer buffer, const VkRenderPassBeginInfo* info,
                        VkSubpassContents) {
  const RenderPass& pass = *from(info->renderPass);
  const Framebuffer& framebuffer = *from(info->framebuffer);
  std::span<const VkImageView> views = framebuffer.views;
  const auto* given = find_in_chain<VkRenderPassAttachmentBeginInfo>(
      info->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_ATTACHMENT_BEGIN_INFO);
  if (given != nullptr && views.empty()) views = {given->pAttachments, given->attachmentCount};

  from(buffer)->subpasses.clear();
  for (uint32_t i = 0; i < pass.subpasses.size(); ++i) {
    const Command start =
        begin(lower(pass.subpasses[i], views, {info->renderArea, framebuffer.layers}),
              clears_of(i, *info, views));
    from(buffer)->subpasses.emplace_back(
        [i, waits = pass.subpasses[i].waits, start](Execution& run) {
          run.device.scheduler->checker.add_subpass(i, waits);
          start(run);
        });
  }
  from(buffer)->subpasses.emplace_back([afterwards = pass.afterwards](Execution& run) {
    run.device.scheduler->checker.add_subpass(VK_SUBPASS_EXTERNAL, afterwards);
  });
  begin_next_subpass(buffer);
}

void CmdNextSubpass(VkCommandBuffer buffer, VkSubpassContents) {
  CmdEndRendering(buffer);
  begin_next_subpass(buffer);
}

void CmdBeginRenderPass2(VkCommandBuffer buffer, const VkRenderPassBeginInfo* info,
                         const VkSubpassBeginInfo* subpass) {
  CmdBeginRenderPass(buffer, info, subpass->contents);
}

void CmdNextSubpass2(VkCommandBuffer buffer, const VkSubpassBeginInfo* subpass,
                     const VkSubpassEndInfo*) {
  CmdNextSubpass(buffer, subpass->contents);
}

// What follows the last subpass is recorded like one more.
void CmdEndRenderPass(VkCommandBuffer buffer) {
  CmdNextSubpass(buffer, VK_SUBPASS_CONTENTS_INLINE);
}

void CmdEndRenderPass2(VkCommandBuffer buffer, const VkSubpassEndInfo*) {
  CmdEndRenderPass(buffer);
}

void clear(const Execution& run, const VkClearAttachment& which, const VkClearRect& rect) {
  const Rendering& rendering = run.rendering;
  const Region region{rect, rendering.view_mask};
  if ((which.aspectMask & kColor) && which.colorAttachment < rendering.colors.size()) {
    clear(run, rendering.colors[which.colorAttachment], region, which.clearValue);
  }
  if (which.aspectMask & kDepth) clear(run, rendering.depth, region, which.clearValue);
  if (which.aspectMask & kStencil) clear(run, rendering.stencil, region, which.clearValue);
}

void CmdClearAttachments(VkCommandBuffer buffer, uint32_t count, const VkClearAttachment* clears,
                         uint32_t rect_count, const VkClearRect* rects) {
  for (const VkClearAttachment& which : std::span(clears, count)) {
    for (const VkClearRect& rect : std::span(rects, rect_count)) {
      record(buffer, [which, rect](Execution& run) {
        if (!run.skips_work) clear(run, which, rect);
      });
    }
  }
}

}  // namespace

void touch(sync::Work& work, const Rendering& rendering, const Attachment& attachment,
           bool writes) {
  const Region region{{rendering.area, 0, rendering.layers}, rendering.view_mask};
  region.for_each_layer([&](uint32_t layer) {
    work.touch(sync::attachment_use(attachment.aspect, writes ? kWrite : kRead),
               region.box(*attachment.view, attachment.aspect, layer));
  });
}

AttachmentFormats attachment_formats(const VkGraphicsPipelineCreateInfo& info, bool discards) {
  if (const RenderPass* pass = from(info.renderPass)) {
    const RenderPass::Subpass& subpass = pass->subpasses.at(info.subpass);
    AttachmentFormats formats{{}, subpass.depth_stencil != VK_ATTACHMENT_UNUSED, subpass.view_mask};
    for (const uint32_t index : subpass.colors) {
      formats.colors.push_back(index == VK_ATTACHMENT_UNUSED ? VK_FORMAT_UNDEFINED
                                                             : pass->attachments[index].format);
    }
    return formats;
  }
  const auto* given = find_in_chain<VkPipelineRenderingCreateInfo>(
      info.pNext, VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO);
  if (given == nullptr) return {};
  if (discards) return {.view_mask = given->viewMask};
  return {{given->pColorAttachmentFormats,
           given->pColorAttachmentFormats + given->colorAttachmentCount},
          given->depthAttachmentFormat != 0 || given->stencilAttachmentFormat != 0,
          given->viewMask};
}

EntryPoints render_pass_entry_points() {
  static const EntryPoint table[] = {
      LOCKSTEP_ENTRY(CreateRenderPass),
      LOCKSTEP_ENTRY(CreateRenderPass2),
      LOCKSTEP_ENTRY_AS(DestroyRenderPass, destroy),
      LOCKSTEP_ENTRY(GetRenderAreaGranularity),
      LOCKSTEP_ENTRY(CreateFramebuffer),
      LOCKSTEP_ENTRY_AS(DestroyFramebuffer, destroy),
      LOCKSTEP_ENTRY(CmdBeginRendering),
      LOCKSTEP_ENTRY(CmdEndRendering),
      LOCKSTEP_ENTRY(CmdBeginRenderPass),
      LOCKSTEP_ENTRY(CmdBeginRenderPass2),
      LOCKSTEP_ENTRY(CmdNextSubpass),
      LOCKSTEP_ENTRY(CmdNextSubpass2),
      LOCKSTEP_ENTRY(CmdEndRenderPass),
      LOCKSTEP_ENTRY(CmdEndRenderPass2),
      LOCKSTEP_ENTRY(CmdClearAttachments),
  };
  return table;
}

}  // namespace lockstep::harness::driver
