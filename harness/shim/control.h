// How a program finds the preloaded shim, by dlsym. The first two functions have the types and the
// meaning of vkSetOptionsLOCKSTEP and vkSetProbeLOCKSTEP, ignore their device, and hold for every
// render node. Compile options do not apply, nor do a probe's buffer and image.
#pragma once

#include <cstdint>

namespace lockstep::harness::shim {

inline constexpr char kLibraryName[] = "liblockstep_shim.so";
inline constexpr char kSetOptionsSymbol[] = "lockstep_shim_set_options";
inline constexpr char kSetProbeSymbol[] = "lockstep_shim_set_probe";
inline constexpr char kSetControlsSymbol[] = "lockstep_shim_set_controls";

// The shim is also a Vulkan driver, with this manifest, which passes every call on to the library
// that this variable names. That is how it learns what a program has enabled.
inline constexpr char kManifestName[] = "lockstep_shim.json";
inline constexpr char kDriverVariable[] = "LOCKSTEP_MESA_LIBRARY";

// For the submissions that follow.
struct Controls {
  // Otherwise a launch's code is only measured, and checked on every path.
  bool runs = true;
  // The last write is reported: to the byte at a GPU address, or to a pixel of a colour target.
  uint64_t watched_address = 0;
  int32_t watched_target = -1;
  uint32_t watched_x = 0;
  uint32_t watched_y = 0;
};

using SetControls = void (*)(const Controls* controls);

}  // namespace lockstep::harness::shim
