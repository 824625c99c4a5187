// How a program finds the preloaded shim, by dlsym. The two functions have the types and the
// meaning of vkSetOptionsLOCKSTEP and vkSetProbeLOCKSTEP, ignore their device, and hold for every
// render node. Compile options and watched writes do not apply.
#pragma once

namespace lockstep::harness::shim {

inline constexpr char kLibraryName[] = "liblockstep_shim.so";
inline constexpr char kSetOptionsSymbol[] = "lockstep_shim_set_options";
inline constexpr char kSetProbeSymbol[] = "lockstep_shim_set_probe";

}  // namespace lockstep::harness::shim
