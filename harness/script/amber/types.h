// AmberScript's types: scalars, vectors, matrices, formats, and the structures that a script
// declares.
#pragma once

#include "harness/script/amber/context.h"

namespace lockstep::harness::script::amber {

class Types {
 public:
  // A type under one layout.
  struct Aggregate {
    DataType type;
    uint32_t size = 0;
    uint32_t alignment = 1;
  };

  explicit Types(Context& context) : context_(context) {}

  // After the word STRUCT.
  void read_struct();
  Aggregate find(std::string_view name, bool std140) const;

 private:
  Context& context_;
  Tokens& tokens_ = context_.tokens;
  Names<std::array<Aggregate, 2>> structs_;  // Under std430 and std140.
};

}  // namespace lockstep::harness::script::amber
