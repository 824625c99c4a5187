#include "harness/script/amber/context.h"

#include <filesystem>

#include "support/file.h"

namespace lockstep::harness::script::amber {

std::string Context::path_beside_script(std::string_view name) const {
  return std::filesystem::path(test.path).parent_path() / name;
}

std::string Context::load_text(std::string_view name) {
  auto text = attempt([&] { return read_text(path_beside_script(name)); });
  if (!text) tokens.fail("{}", text.error().what());
  test.mix_into_fingerprint(text.value());
  return std::move(text).value();
}

std::string Context::load_binary(std::string_view name) {
  auto bytes = attempt([&] { return read_bytes(path_beside_script(name)); });
  if (!bytes) tokens.fail("{}", bytes.error().what());
  std::string data(bytes->begin(), bytes->end());
  test.mix_into_fingerprint(data);
  return data;
}

}  // namespace lockstep::harness::script::amber
