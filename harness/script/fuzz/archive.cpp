// Any bytes get errors that blame the bytes, or else pipelines.
#include "harness/script/fossilize/pipeline.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace lockstep;
  using namespace lockstep::harness::script::fossilize;
  Result<Archive> archive = attempt([&] { return Archive({data, size}); });
  if (!archive) return 0;
  for (const EntryName& name : pipelines_of(archive.value())) {
    const auto test = attempt([&] { return load_pipeline(archive.value(), name, "fuzz"); });
    LOCKSTEP_ASSERT(test || test.error().kind() != Error::Kind::kInternal);
  }
  return 0;
}
