#include <algorithm>

#include "harness/runner/pipelines.h"

namespace lockstep::harness::runner {

RenderTarget create_render_target(Session& session, Storage& storage, const script::Test& test,
                                  const script::Framebuffer& framebuffer) {
  std::vector<VkAttachmentDescription> attachments;
  std::vector<VkImageView> views;
  std::vector<script::Attachment> attached;
  const auto attach = [&](const script::Attachment& attachment) {
    attached.push_back(attachment);
    const script::Resource& resource = test[attachment.resource];
    attachments.push_back({.format = resource.type.format,
                           .samples = static_cast<VkSampleCountFlagBits>(resource.shape.samples),
                           .loadOp = VK_ATTACHMENT_LOAD_OP_LOAD,
                           .storeOp = VK_ATTACHMENT_STORE_OP_STORE,
                           .stencilLoadOp = VK_ATTACHMENT_LOAD_OP_LOAD,
                           .stencilStoreOp = VK_ATTACHMENT_STORE_OP_STORE,
                           .initialLayout = VK_IMAGE_LAYOUT_GENERAL,
                           .finalLayout = VK_IMAGE_LAYOUT_GENERAL});
    views.push_back(storage.attachment_view(attachment));
    return VkAttachmentReference{static_cast<uint32_t>(views.size() - 1), VK_IMAGE_LAYOUT_GENERAL};
  };

  RenderTarget target;
  for (const script::Attachment& colour : framebuffer.colours)
    target.colour_locations = std::max(target.colour_locations, colour.location + 1);
  constexpr VkAttachmentReference kUnused{VK_ATTACHMENT_UNUSED};
  std::vector colours(target.colour_locations, kUnused);
  std::vector resolves(target.colour_locations, kUnused);
  for (size_t i = 0; i < framebuffer.colours.size(); ++i) {
    const uint32_t location = framebuffer.colours[i].location;
    colours[location] = attach(framebuffer.colours[i]);
    if (i < framebuffer.resolves.size()) resolves[location] = attach(framebuffer.resolves[i]);
  }
  const VkAttachmentReference depth =
      framebuffer.depth_stencil ? attach({framebuffer.depth_stencil}) : kUnused;

  std::vector<VkAttachmentReference> inputs;
  for (const script::Attachment& input : framebuffer.inputs) {
    const auto same = std::ranges::find(attached, input.resource, &script::Attachment::resource);
    inputs.resize(std::max<size_t>(inputs.size(), input.location + 1), kUnused);
    inputs[input.location] =
        same == attached.end()
            ? attach(input)
            : VkAttachmentReference{static_cast<uint32_t>(same - attached.begin()),
                                    VK_IMAGE_LAYOUT_GENERAL};
  }

  const VkSubpassDescription subpass{
      .pipelineBindPoint = VK_PIPELINE_BIND_POINT_GRAPHICS,
      .inputAttachmentCount = static_cast<uint32_t>(inputs.size()),
      .pInputAttachments = inputs.data(),
      .colorAttachmentCount = target.colour_locations,
      .pColorAttachments = colours.data(),
      .pResolveAttachments = framebuffer.resolves.empty() ? nullptr : resolves.data(),
      .pDepthStencilAttachment = framebuffer.depth_stencil ? &depth : nullptr};
  const VkRenderPassMultiviewCreateInfo multiview{
      .sType = VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO,
      .subpassCount = 1,
      .pViewMasks = &framebuffer.view_mask};
  const VkRenderPassCreateInfo pass{.sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
                                    .pNext = framebuffer.view_mask != 0 ? &multiview : nullptr,
                                    .attachmentCount = static_cast<uint32_t>(attachments.size()),
                                    .pAttachments = attachments.data(),
                                    .subpassCount = 1,
                                    .pSubpasses = &subpass};
  target.render_pass = session.create(session.vk.vkCreateRenderPass, session.vk.vkDestroyRenderPass,
                                      pass, "vkCreateRenderPass");
  const VkFramebufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
                                     .renderPass = target.render_pass,
                                     .attachmentCount = static_cast<uint32_t>(views.size()),
                                     .pAttachments = views.data(),
                                     .width = framebuffer.width,
                                     .height = framebuffer.height,
                                     .layers = framebuffer.layers};
  target.framebuffer = session.create(session.vk.vkCreateFramebuffer,
                                      session.vk.vkDestroyFramebuffer, info, "vkCreateFramebuffer");
  return target;
}

}  // namespace lockstep::harness::runner
