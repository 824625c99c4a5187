// What an invocation starts with: built-ins, attributes and varyings.
#pragma once

#include "harness/referee/interface/patch.h"
#include "harness/referee/translate/subgroups.h"

namespace lockstep::harness::referee {

class Inputs {
 public:
  Inputs(Emitter& e, const spirv::Module& module, isa::Stage stage, Subgroups& subgroups,
         const Links& links, Patch& patch, bool is_per_sample);

  // As the monitor takes it.
  Pair id();
  Value local_index() { return local_index_; }
  Scalars read(const spirv::Variable& variable);

  // A fragment's input at the centroid, or at an offset in pixels from the centre.
  Scalars read_at(const spirv::Variable& variable,
                  const std::optional<std::array<Float, 2>>& offset);
  std::array<Float, 2> offset_of_sample(const Scalar& sample);

 private:
  using Weights = std::array<Float, 2>;

  void number_invocations();
  Value local_id(unsigned axis);
  Value compute_built_in(spv::BuiltIn which, unsigned index);
  Scalar built_in(const Port& port, const Scalar& shape);
  Scalar attribute(const Port& port, const Scalar& shape);
  Scalar unwritten(Scalar shape);
  // From the stage before, which is also before the rasterizer.
  Scalar handed(const Port& port, const Scalar& shape, std::optional<uint32_t> vertex);
  Scalar tessellation_coordinate(unsigned axis);
  Weights weights(const Port& port);
  Scalar varying(const Port& port, const Scalar& shape, const Weights& weights);
  Float port(emu::lanes::Input input, double error);

  Emitter& e_;
  const spirv::Module& module_;
  isa::Stage stage_;
  Subgroups& subgroups_;
  const Links& links_;
  Patch& patch_;
  bool is_per_sample_;
  std::array<uint32_t, 3> size_;
  // These last only as long as the first block.
  Value local_index_;
  std::array<Value, 3> workgroup_;
};

}  // namespace lockstep::harness::referee
