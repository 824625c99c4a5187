// An ordinary Vulkan program, for tests of `exec --mesa`. It runs a script on the loader's RADV.
#include "harness/runner/device.h"
#include "harness/runner/execute.h"
#include "harness/script/script.h"

int main(int count, char** arguments) {
  using namespace lockstep::harness;
  runner::Devices devices;
  const script::Test test = script::load_test(arguments[count - 1]).value();
  return runner::execute(test, devices.reference("radv")).is_sound() ? 0 : 2;
}
