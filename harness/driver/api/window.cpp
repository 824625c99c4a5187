// Xlib's macros and types must not meet the driver's names, so what is needed of it is declared
// here.
#include "harness/driver/api/window.h"

#include <xcb/xcb.h>

#include <cstdlib>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" xcb_connection_t* XGetXCBConnection(void* display);

namespace lockstep::harness::driver {
namespace {

// VkIcdSurfaceXcb and VkIcdSurfaceXlib.
template <class Connection, class Id>
struct X11Surface {
  VkIcdSurfaceBase base;
  Connection* connection;
  Id window;
};

VkIcdWsiPlatform platform_of(VkSurfaceKHR surface) {
  return reinterpret_cast<const VkIcdSurfaceBase*>(surface)->platform;
}

template <class... Arguments>
VkBool32 can_present(VkPhysicalDevice, uint32_t /*queue_family*/, Arguments...) {
  return VK_TRUE;
}

}  // namespace

bool is_headless(VkSurfaceKHR surface) {
  return platform_of(surface) == VK_ICD_WSI_PLATFORM_HEADLESS;
}

std::optional<Window> Window::of(VkSurfaceKHR surface) {
  if (surface == VK_NULL_HANDLE) return std::nullopt;
  if (platform_of(surface) == VK_ICD_WSI_PLATFORM_XCB) {
    const auto* xcb = reinterpret_cast<const X11Surface<xcb_connection_t, xcb_window_t>*>(surface);
    return Window(xcb->connection, xcb->window);
  }
  if (platform_of(surface) != VK_ICD_WSI_PLATFORM_XLIB) return std::nullopt;
  const auto* xlib = reinterpret_cast<const X11Surface<void, uint64_t>*>(surface);
  return Window(XGetXCBConnection(xlib->connection), static_cast<uint32_t>(xlib->window));
}

Window::Geometry Window::geometry() const {
  xcb_generic_error_t* error = nullptr;
  const std::unique_ptr<xcb_get_geometry_reply_t, decltype(&std::free)> reply(
      xcb_get_geometry_reply(connection_, xcb_get_geometry(connection_, id_), &error), &std::free);
  std::free(error);
  if (reply == nullptr) throw Failure{VK_ERROR_SURFACE_LOST_KHR};
  return {{reply->width, reply->height}, reply->depth};
}

VkResult Window::show(const Box& image) const {
  constexpr uint32_t kRequestBytes = 1 << 17;  // Half of what every server takes.
  const auto [extent, depth] = geometry();
  const xcb_gcontext_t context = xcb_generate_id(connection_);
  xcb_create_gc(connection_, context, id_, 0, nullptr);
  const uint32_t band = kRequestBytes / image.row_bytes();
  std::vector<uint8_t> bytes;
  for (uint32_t top = 0; top < image.extent.height; top += band) {
    const uint32_t rows = std::min(band, image.extent.height - top);
    bytes.clear();
    for (uint32_t y = top; y < top + rows; ++y) {
      bytes.insert(bytes.end(), image.row(y, 0), image.row(y, 0) + image.row_bytes());
    }
    xcb_put_image(connection_, XCB_IMAGE_FORMAT_Z_PIXMAP, id_, context, image.extent.width, rows, 0,
                  static_cast<int16_t>(top), 0, depth, bytes.size(), bytes.data());
  }
  xcb_free_gc(connection_, context);
  xcb_flush(connection_);
  const bool fits = extent.width == image.extent.width && extent.height == image.extent.height;
  return fits ? VK_SUCCESS : VK_SUBOPTIMAL_KHR;
}

// Whether a window's visual will do is decided with its surface.
EntryPoints window_entry_points() {
  static const EntryPoint table[] = {
      {"GetPhysicalDeviceXcbPresentationSupportKHR",
       reinterpret_cast<PFN_vkVoidFunction>(&can_present<xcb_connection_t*, xcb_visualid_t>)},
      {"GetPhysicalDeviceXlibPresentationSupportKHR",
       reinterpret_cast<PFN_vkVoidFunction>(&can_present<void*, uint64_t>)},
  };
  return table;
}

}  // namespace lockstep::harness::driver
