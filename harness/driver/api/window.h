// The X11 window behind a surface. Surfaces are the loader's own structures, whichever driver or
// platform they were made for.
#pragma once

#include <optional>

#include "harness/driver/resources/pixels.h"

struct xcb_connection_t;

namespace lockstep::harness::driver {

bool is_headless(VkSurfaceKHR surface);

class Window {
 public:
  // Nothing if the surface is not of XCB or Xlib.
  static std::optional<Window> of(VkSurfaceKHR surface);

  struct Geometry {
    VkExtent2D extent;
    uint8_t depth;
  };
  // Throws a Failure if the window is gone.
  Geometry geometry() const;

  // Sends the server an image of BGRA bytes. Says whether it still fits the window.
  VkResult show(const Box& image) const;

 private:
  Window(xcb_connection_t* connection, uint32_t id) : connection_(connection), id_(id) {}

  xcb_connection_t* connection_;
  uint32_t id_;
};

}  // namespace lockstep::harness::driver
