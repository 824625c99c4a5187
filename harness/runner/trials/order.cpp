// Each id that an invocation loads is counted down from the last instead.
#include "harness/runner/trials/editor.h"
#include "harness/runner/trials/rewrites.h"

namespace lockstep::harness::runner {
namespace {

using Extent = std::array<uint32_t, 3>;

// How many values each component of a built-in takes. Empty if it is not an id.
Words counts_of(uint32_t built_in, Extent size, Extent groups) {
  switch (built_in) {
    case spv::BuiltInLocalInvocationIndex: return {size[0] * size[1] * size[2]};
    case spv::BuiltInLocalInvocationId: return {size.begin(), size.end()};
    case spv::BuiltInWorkgroupId: return {groups.begin(), groups.end()};
    case spv::BuiltInGlobalInvocationId:
      return {size[0] * groups[0], size[1] * groups[1], size[2] * groups[2]};
    default: return {};
  }
}

// The greatest value that this load of an id can give.
uint32_t last_id(Editor& editor, SpirvInstruction load, const Words& counts) {
  Words lasts;
  for (const uint32_t count : counts) lasts.push_back(editor.word(count - 1));
  if (lasts.size() == 1) return lasts[0];
  const uint32_t vector =
      editor.compute(spv::OpCompositeConstruct, editor.type({spv::OpTypeInt, 32, 3}), lasts);
  if (editor.numbers_of(load[1]).count > 1) return vector;
  constexpr size_t kFirstIndex = 4;
  SpirvInstruction chain = editor.definition(load[3]);
  while (chain.size() <= kFirstIndex) chain = editor.definition(chain[3]);
  return editor.compute(spv::OpVectorExtractDynamic, editor.type({spv::OpTypeInt}),
                        {vector, chain[kFirstIndex]});
}

}  // namespace

Words with_invocations_reversed(const Words& module, Extent workgroup_size, Extent workgroups) {
  Editor editor(module);
  return editor.rewrite([&](SpirvInstruction in) {
    const SpirvInstruction variable =
        in.op() == spv::OpLoad ? editor.variable_of(in[3]) : SpirvInstruction{};
    const auto built_in =
        variable.empty() ? std::nullopt : editor.decoration(variable[2], spv::DecorationBuiltIn);
    const Words counts = built_in ? counts_of(*built_in, workgroup_size, workgroups) : Words{};
    if (counts.empty()) return editor.keep(in);
    const uint32_t id = editor.keep_renamed({in.begin(), in.end()});
    editor.emit(spv::OpISub, {in[1], in[2], last_id(editor, in, counts), id});
  });
}

}  // namespace lockstep::harness::runner
