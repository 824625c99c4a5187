// Any words get an error, or else reflection and IR. No validator comes first, as in the driver.
#include <cstring>

#include "compiler/frontend/reflect.h"
#include "compiler/frontend/translate.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace lockstep;
  using namespace lockstep::compiler;
  if (size < sizeof(uint32_t)) return 0;
  std::vector<uint32_t> words(size / sizeof(uint32_t));
  std::memcpy(words.data(), data, words.size() * sizeof(uint32_t));
  auto module = frontend::describe_module(words);
  if (!module || module->entry_points.empty()) return 0;
  const std::optional<isa::Stage> stage = module->entry_points[0].stage;
  if (!stage) return 0;
  (void)frontend::reflect(words, *stage);
  (void)attempt([&] { return frontend::translate({*stage, words, ""}); });
  return 0;
}
