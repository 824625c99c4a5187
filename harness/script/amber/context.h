// What an AmberScript has declared so far, which the readers of its statements share.
#pragma once

#include <map>

#include "harness/script/common.h"

namespace lockstep::harness::script::amber {

template <class Value>
using Names = std::map<std::string, Value, std::less<>>;

// What a PIPELINE block declares, and what later commands have set on it.
struct DeclaredPipeline {
  Pipeline pipeline;
  bool is_compute = false;
  std::vector<VertexBuffer> vertex_buffers;
  ResourceId indices;
  ResourceId push_constants;
  Clear clear;
};

struct Context {
  Context(std::string_view text, Test& test)
      : tokens(text, test.path, 1, Dialect::kAmber), test(test) {}

  template <class Value>
  Value& declare(Names<Value>& names, std::string_view name) {
    const auto [place, added] = names.try_emplace(std::string(name));
    if (!added) tokens.fail("'{}' is declared twice", name);
    return place->second;
  }
  template <class Value>
  Value& look_up(Names<Value>& names, std::string_view kind) {
    const std::string_view name = tokens.word(fmt::format("the name of a {}", kind));
    const auto place = names.find(name);
    if (place == names.end()) tokens.fail("no {} named '{}' is declared above", kind, name);
    return place->second;
  }

  // Files that the script names. What is loaded goes into the test's fingerprint.
  std::string path_beside_script(std::string_view name) const;
  std::string load_text(std::string_view name);
  std::string load_binary(std::string_view name);

  Tokens tokens;
  Test& test;
  Names<ShaderId> shaders;
  Names<ResourceId> resources;
  Names<SamplerId> samplers;
  Names<DeclaredPipeline> pipelines;
};

inline bool read_switch(Tokens& tokens) { return tokens.choice({"off", "on"}) != 0; }

inline constexpr double kLargestColour = 255;

}  // namespace lockstep::harness::script::amber
