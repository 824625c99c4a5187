#pragma once

#include "compiler/frontend/reflect.h"
#include "harness/driver/pipelines/description.h"
#include "harness/driver/watch/module_facts.h"
#include "harness/events/watch.h"
#include "harness/script/test.h"

namespace lockstep::harness::driver::watch {

// What a pipeline was made of. Only a watched device keeps it.
struct Source {
  struct Stage {
    script::ShaderStage stage;
    std::vector<uint32_t> spirv;
    std::string module_name;
    ModuleFacts facts;
    std::optional<compiler::frontend::Reflection> reflection;  // Once a capture has needed it.

    const compiler::frontend::Reflection& reflect();
  };

  explicit Source(const Description& description);

  std::vector<Stage> stages;
  std::optional<uint64_t> key;  // Once `exec` has been told of it.
};

// `label` is the innermost one around the pipeline's first launch.
events::PipelineSeen introduce(const Pipeline& pipeline, const std::string& label,
                               bool with_figures);

}  // namespace lockstep::harness::driver::watch
