#include "harness/referee/translate/provenance.h"

namespace lockstep::harness::referee {

using enum spv::Op;

Provenance::Provenance(const spirv::Module& module) {
  for (const spirv::Variable& variable : module.used_variables()) {
    Id& id = ids_[variable.id] = {.variable = variable.id, .contents = kInput};
    const auto built_in = module.decoration(variable.id, spv::Decoration::BuiltIn);
    const auto is = [&](spv::BuiltIn which) { return built_in == static_cast<uint32_t>(which); };
    if (variable.storage == spv::StorageClass::Private ||
        variable.storage == spv::StorageClass::Output)
      id.contents = 0;
    if (variable.storage == spv::StorageClass::Workgroup ||
        variable.storage == spv::StorageClass::Input)
      id.contents = built_in ? kLane | kGrid : kLane | kInput | kData;
    if (is(spv::BuiltIn::LocalInvocationId) || is(spv::BuiltIn::LocalInvocationIndex))
      id.contents = kLane;
  }
}

void Provenance::pass(uint32_t to, uint32_t from) {
  const Id argument = ids_[from];
  ids_[to] = argument;
}

Certainty Provenance::follow(const spirv::Instruction& in) {
  uint8_t all = 0;
  for (const uint32_t id : in.ids()) all |= ids_[id].sources;
  const Id first = in.ids().empty() ? Id() : ids_[in.ids()[0]];
  const bool is_on_image = in.op >= OpImageSampleImplicitLod && in.op <= OpImageWrite;
  const bool is_chain = in.op >= OpAccessChain && in.op <= OpPtrAccessChain;
  const bool reads =
      in.op == OpLoad || is_on_image || (in.op >= OpAtomicLoad && in.op <= OpAtomicXor);
  const uint8_t address = is_on_image                 ? ids_[in[1]].sources
                          : reads || in.op == OpStore ? first.sources
                                                      : all;

  Id result{all, is_chain || in.op == OpCopyObject ? first.variable
                 : in.op == OpVariable             ? in.id
                                                   : 0};
  if (reads) {
    const uint8_t contents = first.variable != 0 ? ids_[first.variable].contents : uint8_t{kInput};
    result.sources |= contents | ((contents & kInput) != 0 && (address & kLane) != 0 ? kData : 0);
  }
  if (in.id != 0) ids_[in.id] = result;
  if (in.op == OpStore && (ids_[first.variable].contents & kInput) == 0)
    ids_[first.variable].contents |= all;
  if (in.op == OpReturnValue) returned_ |= all;
  if (in.op == OpBranchConditional || in.op == OpSwitch) control_ |= all;
  return {((address | control_) & (kInput | kGrid)) == 0,
          (address & kInput) == 0 && (control_ & kData) == 0};
}

}  // namespace lockstep::harness::referee
