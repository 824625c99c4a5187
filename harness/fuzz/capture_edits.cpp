#include "harness/fuzz/capture_edits.h"

#include <re2/re2.h>

#include <spirv-tools/optimizer.hpp>
#include <sstream>

#include "harness/script/captures/capture.h"
#include "harness/script/script.h"

namespace lockstep::harness::fuzz {
namespace {

using script::Capture;
using Lines = std::vector<std::string>;

// Whole primitives, of lines and of triangles alike.
constexpr uint32_t kVertexStep = 6;

// What a line of assembly may become.
struct Edit {
  const char* pattern;
  const char* replacement;
  bool needs_selection = false;  // A loop that lost its test would not end.
};

constexpr char kArithmetic[] =
    R"(= Op(?:[FI](?:Add|Sub|Mul)|FDiv|Bitwise(?:Or|Xor)|VectorTimesScalar) (\S+) (\S+) (\S+)$)";
constexpr Edit kEdits[] = {
    {R"(^Op(?:Store|ImageWrite) .*)", "; dropped"},
    {R"(^OpBranchConditional \S+)", "OpBranchConditional %reduced_false", true},
    {R"(^OpBranchConditional \S+)", "OpBranchConditional %reduced_true", true},
    {kArithmetic, R"(= OpCopyObject \1 \2)"},
    {kArithmetic, R"(= OpCopyObject \1 \3)"},
    {R"(= OpExtInst (\S+) \S+ [A-Z]\w+ (\S+).*)", R"(= OpCopyObject \1 \2)"}};

Lines assembly_of(const std::vector<uint32_t>& module) {
  std::string text;
  spvtools::SpirvTools(SPV_ENV_UNIVERSAL_1_6).Disassemble(module, &text);
  Lines lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

// With variables as values, and without what nothing uses.
Lines tidy_assembly(const std::vector<uint32_t>& module) {
  spvtools::Optimizer optimizer(SPV_ENV_UNIVERSAL_1_6);
  optimizer.RegisterPassesFromFlags(
      {"--eliminate-dead-branches", "--inline-entry-points-exhaustive",
       "--eliminate-dead-functions", "--ssa-rewrite", "--simplify-instructions",
       "--eliminate-dead-code-aggressive", "--merge-blocks"});
  spvtools::OptimizerOptions options;
  options.set_run_validator(false);
  std::vector<uint32_t> words;
  if (!optimizer.Run(module.data(), module.size(), &words, options)) words = module;
  return assembly_of(words);
}

// The constants that stand for a branch's condition come before the first function.
void declare_conditions(Lines& lines) {
  std::string type;
  for (const std::string& line : lines) {
    if (line.starts_with("%reduced_true ")) return;
    RE2::FullMatch(line, R"((\S+) = OpTypeBool)", &type);
  }
  if (type.empty()) return;
  const auto function = std::ranges::find_if(lines, [](const std::string& line) {
    return RE2::PartialMatch(line, R"(^%\S+ = OpFunction )");
  });
  lines.insert(function, {"%reduced_true = OpConstantTrue " + type,
                          "%reduced_false = OpConstantFalse " + type});
}

class CaptureShrinker {
 public:
  CaptureShrinker(const std::string& text, const std::string& path,
                  const std::function<bool(const std::string&)>& holds)
      : capture_(script::parse_capture(text, path)), path_(path), holds_(holds) {}

  std::string run() {
    narrow_launch();
    for (size_t stage = 0; stage < capture_.stages.size(); ++stage) shrink_shader(stage);
    narrow_launch();
    for (size_t i = capture_.pipeline.bindings.size(); i-- > 0;)
      accept([&](Capture& c) { c.pipeline.bindings.erase(c.pipeline.bindings.begin() + i); });
    for (size_t i = 0; i < capture_.memories.size(); ++i) drop_data(i);
    return script::to_text(capture_);
  }

 private:
  bool accept(const std::function<void(Capture&)>& change) {
    Capture changed = capture_;
    change(changed);
    if (!holds_(script::to_text(changed))) return false;
    capture_ = std::move(changed);
    return true;
  }

  // Keeps either half of a span, again and again. One with no `first` keeps its start.
  template <class Count, class First>
  void halve(const Count& count, const First& first, uint32_t step = 1) {
    while (const uint32_t half = count(capture_) / step / 2 * step) {
      if (accept([&](Capture& c) { count(c) = half; })) continue;
      if (first(capture_) == nullptr) return;
      if (!accept([&](Capture& c) { count(c) -= half, *first(c) += half; })) return;
    }
  }

  void narrow_launch() {
    if (std::holds_alternative<script::Dispatch>(capture_.launch)) {
      const auto of = [](Capture& c) -> auto& { return std::get<script::Dispatch>(c.launch); };
      for (size_t axis = 0; axis < 3; ++axis) {
        halve([&](Capture& c) -> auto& { return of(c).groups[axis]; },
              [&](Capture& c) { return &of(c).first_group[axis]; });
      }
      return;
    }
    const auto of = [](Capture& c) -> auto& { return std::get<script::Draw>(c.launch); };
    halve([&](Capture& c) -> auto& { return of(c).instance_count; },
          [&](Capture& c) { return &of(c).first_instance; });
    halve([&](Capture& c) -> auto& { return of(c).count; },
          [&](Capture& c) { return of(c).indices ? nullptr : &of(c).first_vertex; }, kVertexStep);
    halve([](Capture& c) -> auto& { return c.pipeline.state.scissor.extent.width; },
          [](Capture& c) { return &c.pipeline.state.scissor.offset.x; });
    halve([](Capture& c) -> auto& { return c.pipeline.state.scissor.extent.height; },
          [](Capture& c) { return &c.pipeline.state.scissor.offset.y; });
  }

  std::vector<uint32_t> module_of(size_t stage) const {
    return script::parse_test(script::to_text(capture_), path_).value().shaders[stage].spirv;
  }

  bool accept_assembly(size_t stage, const Lines& lines) {
    return accept([&](Capture& c) {
      c.stages[stage].module.clear();
      c.stages[stage].assembly = lines;
    });
  }

  // Tries all of the sites at once, and then each half of them.
  bool apply(size_t stage, const Edit& edit, std::span<const size_t> sites) {
    if (sites.empty()) return false;
    Lines lines = capture_.stages[stage].assembly;
    for (const size_t site : sites) RE2::Replace(&lines[site], edit.pattern, edit.replacement);
    if (accept_assembly(stage, lines)) return true;
    if (sites.size() == 1) return false;
    const bool later = apply(stage, edit, sites.subspan(sites.size() / 2));
    return apply(stage, edit, sites.first(sites.size() / 2)) || later;
  }

  bool apply_everywhere(size_t stage, const Edit& edit) {
    Lines& lines = capture_.stages[stage].assembly;
    if (edit.needs_selection) declare_conditions(lines);
    const RE2 pattern(edit.pattern);
    std::vector<size_t> sites;
    for (size_t i = 1; i < lines.size(); ++i) {
      const bool is_open =
          !edit.needs_selection || (lines[i - 1].starts_with("OpSelectionMerge") &&
                                    lines[i].find("%reduced_") == std::string::npos);
      if (is_open && RE2::PartialMatch(lines[i], pattern)) sites.push_back(i);
    }
    return apply(stage, edit, sites);
  }

  void shrink_shader(size_t stage) {
    const std::vector<uint32_t> module = module_of(stage);
    if (!accept_assembly(stage, tidy_assembly(module)) &&
        !accept_assembly(stage, assembly_of(module)))
      return;
    for (size_t before = SIZE_MAX; capture_.stages[stage].assembly.size() < before;) {
      before = capture_.stages[stage].assembly.size();
      for (const Edit& edit : kEdits) {
        if (apply_everywhere(stage, edit)) accept_assembly(stage, tidy_assembly(module_of(stage)));
      }
    }
  }

  void drop_data(size_t memory) {
    const size_t count = capture_.memories[memory].pieces.size();
    if (count == 0 || accept([&](Capture& c) { c.memories[memory].pieces.clear(); })) return;
    for (size_t i = count; count > 1 && i-- > 0;)
      accept([&](Capture& c) {
        c.memories[memory].pieces.erase(c.memories[memory].pieces.begin() + i);
      });
  }

  Capture capture_;
  const std::string& path_;
  const std::function<bool(const std::string&)>& holds_;
};

}  // namespace

std::string shrink_capture(const std::string& text, const std::string& path,
                           const std::function<bool(const std::string&)>& holds) {
  return CaptureShrinker(text, path, holds).run();
}

}  // namespace lockstep::harness::fuzz
