// Any bytes get errors that blame the bytes, or else pipelines.
#include <algorithm>

#include "harness/script/fossilize/pipeline.h"
#include "harness/script/tests/archives.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

// Every other time, checksums and compression come off first, so that changes reach the objects.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
  using namespace lockstep::harness::script::fossilize;
  auto plain = lockstep::attempt([&] { return plain_copy(Archive({data, size})); });
  if (seed % 2 == 0 && plain && plain->size() <= most)
    size = std::ranges::copy(plain.value(), data).out - data;
  return LLVMFuzzerMutate(data, size, most);
}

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
