// What the rewritten modules compute is tested through the program, in harness/tests.
#include "harness/runner/trials/rewrites.h"

#include <gtest/gtest.h>

#include <filesystem>

#include "compiler/frontend/source/source.h"
#include "harness/script/script.h"

namespace lockstep::harness::runner {
namespace {

TEST(Rewrites, KeepEveryShaderOfTheProjectValid) {
  size_t shaders = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator("shaders")) {
    if (!script::is_script(entry.path().native())) continue;
    const script::Test test = script::load_test(entry.path()).value();
    for (const script::Shader& shader : test.shaders) {
      ++shaders;
      for (const auto& module : {with_rounding_errors(shader.spirv, shaders),
                                 with_undefined_values(shader.spirv, shaders % kUndefinedChoices),
                                 with_invocations_reversed(shader.spirv, {8, 4, 2}, {3, 2, 1}),
                                 with_barriers_counted(shader.spirv, 99)}) {
        const std::span bytes(reinterpret_cast<const uint8_t*>(module.data()), module.size() * 4);
        const auto loaded = compiler::frontend::load_spirv(bytes, test.path);
        EXPECT_TRUE(loaded) << loaded.error().what();
      }
    }
  }
  EXPECT_GT(shaders, 100);
}

}  // namespace
}  // namespace lockstep::harness::runner
