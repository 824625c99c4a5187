// Any text gets an error that blames the text, or else a capture that can be written and read
// again.
#include "harness/script/captures/capture.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace lockstep;
  using namespace lockstep::harness::script;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  // The seeds' data is there.
  const std::string path = "build-fuzz/runs/captures/fuzz.capture";
  Result<Capture> capture = attempt([&] { return parse_capture(text, path); });
  if (!capture) return 0;
  const std::string written = to_text(capture.value());
  LOCKSTEP_ASSERT(to_text(parse_capture(written, path)) == written);
  // A resource may rightly be larger than libFuzzer allows.
  for (const Capture::Memory& memory : capture->memories) {
    if (memory.resource.size > 1 << 24) return 0;
  }
  const auto test = attempt([&] { return load_capture(text, path); });
  LOCKSTEP_ASSERT(test || test.error().kind() != Error::Kind::kInternal);
  return 0;
}
