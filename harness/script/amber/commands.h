// RUN, CLEAR, COPY and REPEAT.
#pragma once

#include "harness/script/amber/context.h"

namespace lockstep::harness::script::amber {

class CommandReader {
 public:
  explicit CommandReader(Context& context) : context_(context) {}

  // False if the statement is none of those that REPEAT may hold.
  bool read_command();
  // After the keyword.
  void read_repeat();

 private:
  DeclaredPipeline& graphics_pipeline();
  void read_run();
  Draw read_draw_rectangles(const DeclaredPipeline& declared, bool is_grid);
  Draw read_draw_array(const DeclaredPipeline& declared);
  Copy read_copy();
  WriteAddress read_address();

  Context& context_;
  Tokens& tokens_ = context_.tokens;
  Test& test_ = context_.test;
  ResourceId rectangles_;
};

}  // namespace lockstep::harness::script::amber
