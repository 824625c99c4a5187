#include "harness/runner/listener.h"

#include "harness/runner/mesa/figures.h"
#include "harness/runner/mesa/mesa.h"
#include "harness/runner/pipelines.h"

namespace lockstep::harness::runner {

using protocol::EventKind;

constexpr size_t kMaxProblems = 100;

Listener::Listener(const Context& context, const ExecuteOptions& options, Execution& execution)
    : context_(context), options_(options), execution_(execution) {
  const auto or_null = [](const std::string& text) {
    return text.empty() ? nullptr : text.c_str();
  };
  const protocol::DeviceOptions device_options{
      .compile = {.allocator = or_null(options.allocator),
                  .debug = or_null(options.debug),
                  .max_registers = options.max_registers,
                  .estimates = options.estimates,
                  .validate = options.validate},
      .run = {.allowed_rules = or_null(options.allowed_rules),
              .threads = options.threads,
              .instruction_limit = options.instruction_limit,
              .timing = options.timing || options.coverage,
              .sanitize = options.sanitize,
              .referee = options.referee},
      .callback = [](const protocol::Event* event,
                     void* self) { static_cast<Listener*>(self)->receive(*event); },
      .user_data = this};
  check(set_options(device_options), "setting the emulator's options");
}

Listener::~Listener() {
  set_options({});
  set_probe({});
  if (mesa_library()) set_shim_controls({});
}

void Listener::set_probe(const protocol::Probe& probe) const {
  if (context_.set_probe != nullptr)
    reinterpret_cast<protocol::SetProbe>(context_.set_probe)(context_.device, &probe);
}

VkResult Listener::set_options(const protocol::DeviceOptions& options) const {
  if (context_.set_options == nullptr) return VK_SUCCESS;
  return reinterpret_cast<protocol::SetOptions>(context_.set_options)(context_.device, &options);
}

void Listener::receive(protocol::Event event) {
  std::vector<protocol::Statistic> figures;
  if (submitted && event.kind == EventKind::kCompiled) {
    figures = with_mesa_figures(event, submitted, mesa_executables);
    event.statistics = figures.data();
    event.statistic_count = figures.size();
  }
  Finding finding{.kind = event.kind,
                  .is_error = event.is_error,
                  .rule = event.rule,
                  .message = event.message,
                  .pipeline = submitted ? submitted : script::PipelineId(event.pipeline_tag - 1),
                  .stage = from_vulkan(event.stage),
                  .code_offset = event.code_offset,
                  .instruction = event.instruction,
                  .source_line = event.source_line,
                  .wave = event.wave,
                  .lane = event.lane,
                  .invocation = std::to_array(event.invocation)};
  // Of Mesa's own shaders, for copies and clears, only what goes wrong is of interest.
  const bool measures = event.kind == EventKind::kTrace || event.kind == EventKind::kExecuted ||
                        event.kind == EventKind::kCompiled;
  if (measures && !finding.pipeline) return;
  if (event.kind == EventKind::kExecuted && options_.coverage) {
    for (const protocol::Profile::Instruction& each : event.profile.instructions)
      execution_.coverage[static_cast<size_t>(*finding.stage)][each.offset] |= each.executions != 0;
    if (!options_.timing) return;
  }
  // The shim announces a shader at each launch.
  if (submitted && event.kind == EventKind::kCompiled &&
      !announced_.emplace(submitted, event.stage).second)
    return;
  for (uint32_t i = 0; i < event.statistic_count; ++i)
    finding.statistics.push_back({event.statistics[i].name, event.statistics[i].value});
  // Mesa's drivers hand out no machine code, so it is taken from their launches.
  if (submitted && event.kind == EventKind::kCompiled && options_.keep_code) {
    execution_.executables.push_back({.pipeline = submitted,
                                      .stage = *finding.stage,
                                      .code = {event.code.begin(), event.code.end()}});
  }
  if (options_.observer) options_.observer(finding);
  if (options_.detail_observer) options_.detail_observer(finding, event);
  if (event.kind == EventKind::kTrace || event.kind == EventKind::kWatchedWrite ||
      event.kind == EventKind::kRemark)
    return;
  const bool is_problem = event.kind == EventKind::kHazard || event.kind == EventKind::kFault;
  // Each launch repeats its warnings.
  if (is_problem && !event.is_error &&
      (warnings_.size() == kMaxProblems ||
       !warnings_.emplace(event.pipeline_tag, event.stage, event.code_offset, event.rule).second))
    return;
  execution_.findings.push_back(std::move(finding));
}

}  // namespace lockstep::harness::runner
