// BUFFER and IMAGE.
#pragma once

#include <functional>

#include "harness/script/amber/types.h"

namespace lockstep::harness::script::amber {

class ResourceReader {
 public:
  ResourceReader(Context& context, const Types& types) : context_(context), types_(types) {}

  // Each starts after its keyword.
  void read_buffer();
  void read_image();

  // At the end of the script, when every size is known.
  void finish();

 private:
  Resource& declare_resource();
  bool read_image_option(ImageShape& shape);
  void read_initializer(Resource& resource, uint64_t elements);
  void read_data(Resource& resource, Tokens& tokens, bool until_end);
  void generate(Resource& resource, std::function<void(Bytes&)> write);
  void read_fill(Resource& resource, uint64_t elements);
  void read_series(Resource& resource, uint64_t elements);
  void read_data_file(Resource& resource);

  Context& context_;
  Tokens& tokens_ = context_.tokens;
  Test& test_ = context_.test;
  const Types& types_;
  std::map<ResourceId, std::function<void(Bytes&)>> postponed_;  // See generate.
};

}  // namespace lockstep::harness::script::amber
