#include <utility>

#include "harness/runner/trials/editor.h"
#include "harness/runner/trials/rewrites.h"

namespace lockstep::harness::runner {
namespace {

class BarrierCounter {
 public:
  BarrierCounter(const Words& module, uint32_t binding) : editor_(module), binding_(binding) {}

  Words run() {
    return editor_.rewrite([&](SpirvInstruction in) { visit(in); });
  }

 private:
  void visit(SpirvInstruction in) {
    // Every module has a void type, so decorations end at some type.
    if (in.op() >= spv::OpTypeVoid && in.op() <= spv::OpTypeForwardPointer) decorate();
    if (in.op() == spv::OpFunction) declare();
    if (in.op() == spv::OpControlBarrier && is_workgroup_scope(in[1])) count();
    if (in.op() != spv::OpEntryPoint || !editor_.lists_globals()) return editor_.keep(in);
    Words operands(in.begin() + 1, in.end());
    operands.push_back(variable_);
    editor_.declare(in.op(), operands);
  }

  bool is_workgroup_scope(uint32_t scope) const {
    const SpirvInstruction constant = editor_.definition(scope);
    return constant.op() == spv::OpConstant && constant[3] == spv::ScopeWorkgroup;
  }

  void decorate() {
    if (std::exchange(is_decorated_, true)) return;
    const bool is_old = storage_ == spv::StorageClassUniform;
    editor_.declare(spv::OpDecorate,
                    {block_, is_old ? spv::DecorationBufferBlock : spv::DecorationBlock});
    editor_.declare(spv::OpMemberDecorate, {block_, 0, spv::DecorationOffset, 0});
    editor_.declare(spv::OpDecorate, {variable_, spv::DecorationDescriptorSet, 0});
    editor_.declare(spv::OpDecorate, {variable_, spv::DecorationBinding, binding_});
  }

  void declare() {
    if (std::exchange(is_declared_, true)) return;
    editor_.declare(spv::OpTypeStruct, {block_, editor_.type({spv::OpTypeInt})});
    editor_.declare(spv::OpVariable, {editor_.pointer_type(storage_, block_), variable_, storage_});
  }

  void count() {
    const uint32_t type = editor_.type({spv::OpTypeInt});
    const uint32_t counter = editor_.compute(
        spv::OpAccessChain, editor_.pointer_type(storage_, type), {variable_, editor_.word(0)});
    // This scope needs no capability under either memory model. Lavapipe's atomics ignore it.
    editor_.compute(spv::OpAtomicIAdd, type,
                    {counter, editor_.word(spv::ScopeWorkgroup),
                     editor_.word(spv::MemorySemanticsMaskNone), editor_.word(1)});
  }

  Editor editor_;
  uint32_t binding_;
  uint32_t storage_ =
      editor_.lists_globals() ? spv::StorageClassStorageBuffer : spv::StorageClassUniform;
  uint32_t block_ = editor_.new_id();
  uint32_t variable_ = editor_.new_id();
  bool is_decorated_ = false;
  bool is_declared_ = false;
};

}  // namespace

Words with_barriers_counted(const Words& module, uint32_t binding) {
  return BarrierCounter(module, binding).run();
}

}  // namespace lockstep::harness::runner
