#pragma once

#include "harness/script/fossilize/archive.h"
#include "harness/script/test.h"

namespace lockstep::harness::script::fossilize {

// The pipelines of every kind.
std::vector<EntryName> pipelines_of(const Archive& archive);

// A test that builds one of them, and has nothing to run it on. None for a library, whose shaders
// count in the pipelines that link it. Throws an error that says what is damaged or unsupported.
std::optional<Test> load_pipeline(const Archive& archive, const EntryName& name,
                                  const std::string& path);

}  // namespace lockstep::harness::script::fossilize
