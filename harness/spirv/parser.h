// Fills a Module from its words.
#pragma once

#include "harness/spirv/module.h"

namespace lockstep::harness::spirv {

class Parser {
 public:
  Parser(Module& module, spv::ExecutionModel model, const std::string& entry_point,
         const Specializations& specializations)
      : module_(module),
        model_(model),
        entry_point_(entry_point),
        specializations_(specializations) {}

  void run();

 private:
  bool read_line(const Instruction& instruction);
  bool read_annotation(const Instruction& instruction);
  bool read_type(const Instruction& instruction);
  void read_global(const Instruction& instruction);
  void read_in_function(Instruction instruction);
  std::vector<uint64_t> bits_of(const Instruction& constant) const;
  void set_line(uint32_t file, uint32_t line);

  Module& module_;
  spv::ExecutionModel model_;
  const std::string& entry_point_;
  const Specializations& specializations_;

  Function* function_ = nullptr;
  std::unordered_map<uint32_t, bool> non_semantic_sets_;  // Whether each is of debug information.
  std::unordered_map<uint32_t, uint32_t> debug_files_;
  uint32_t main_file_ = 0;
  uint32_t line_ = 0;
};

// The result of an OpSpecConstantOp.
std::vector<uint64_t> fold(const Module& module, const Instruction& instruction);

}  // namespace lockstep::harness::spirv
