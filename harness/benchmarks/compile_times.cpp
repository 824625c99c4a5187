// usage: compile_times TARGET FOLDER [DRIVER.json]
// Prints the processor seconds that Lockstep's driver, or one of Mesa's, takes to make the
// pipelines of each script and shader in a folder. `ci/bench mesa` compares the two.
#include <ctime>

#include "harness/runner/device.h"
#include "harness/runner/execute.h"
#include "harness/runner/mesa/mesa.h"
#include "harness/runner/needs.h"
#include "harness/script/bare/bare.h"
#include "harness/script/find_inputs.h"

namespace lockstep::harness {
namespace {

script::Test load(const std::string& path) {
  return script::is_script(path) ? script::load_test(path).value()
                                 : script::pipeline_around({script::load_shader(path, {})}, {});
}

void print_times(isa::Target target, const std::string& folder) {
  runner::Devices devices;
  runner::Device& device = devices.target(target);
  for (const std::string& path : script::find_inputs({folder})) {
    Result<script::Test> test = attempt([&] { return load(path); });
    if (!test) continue;
    // Opening the logical device that the test needs is no part of compiling.
    const script::Requirements needs = runner::requirements_of(test.value());
    if (device.lacks(needs)) continue;
    device.context_for(needs);
    const std::clock_t start = std::clock();
    if (runner::execute(test.value(), device, {.compile_only = true, .validate = false}).is_sound())
      fmt::print("{} {}\n", path, static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
  }
}

}  // namespace
}  // namespace lockstep::harness

int main(int argc, char** argv) try {
  const auto target = argc > 2 ? lockstep::isa::find_target(argv[1]) : std::nullopt;
  if (!target) lockstep::invalid("usage: compile_times TARGET FOLDER [DRIVER.json]");
  if (argc > 3) lockstep::harness::runner::restart_with_mesa(argv[3]);
  lockstep::harness::print_times(*target, argv[2]);
} catch (const lockstep::Error& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
