// What the driver must do to launch compiled Adreno code.
//
// Descriptor set n is bindless base n, and the dynamic buffers are the last base. Everything else
// arrives in the constant file, which the command processor fills before each launch.
#pragma once

#include <variant>
#include <vector>

#include "compiler/common/parameters.h"
#include "isa/adreno/launch.h"

namespace lockstep::compiler::adreno {

inline constexpr unsigned kDynamicBase = isa::adreno::kBindlessBases - 1;

// The words of ConstantLoad::Source::kParameters: each Parameter, then two for each bindless base.
inline constexpr uint32_t kBaseAddresses = kParameterCount;
inline constexpr uint32_t kParameterWords = kBaseAddresses + 2 * isa::adreno::kBindlessBases;

// Words for the constant file, from `first` in their source.
struct ConstantLoad {
  enum class Source : uint8_t { kParameters, kPushConstants, kUniformBuffer };

  Source source = Source::kParameters;
  uint8_t base = 0;  // With `slot`, the uniform buffer's descriptor. Past its end are zeros.
  uint32_t slot = 0;
  uint32_t first = 0;
  uint32_t count = 0;
  uint32_t destination = 0;
};

struct Program {
  std::variant<isa::adreno::ComputeState, isa::adreno::VertexState, isa::adreno::FragmentState>
      state;
  std::vector<uint32_t> constants;  // With the immediates in place, and room for the loads.
  std::vector<ConstantLoad> loads;
};

}  // namespace lockstep::compiler::adreno
