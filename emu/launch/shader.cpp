#include "emu/launch/shader.h"

#include <algorithm>

#include "isa/isa.h"
#include "support/spaces.h"

namespace lockstep::emu {
namespace {

// Without the spaces that line up a listing's columns.
std::string text_at(const isa::Listing& listing, uint32_t offset) {
  const auto line = std::ranges::lower_bound(listing, offset, {}, &isa::ListingLine::offset);
  if (line == listing.end() || line->offset != offset) return "";
  return single_spaced(line->text);
}

}  // namespace

const hazard::Verdict& Shader::verdict() const {
  const std::lock_guard lock(mutex_);
  if (!verdict_) verdict_ = rules() != nullptr ? hazard::check(*rules()) : hazard::Verdict{};
  return *verdict_;
}

const timing::Description& Shader::timing() const {
  const std::lock_guard lock(mutex_);
  if (!timing_)
    timing_ = definition_.describe_timing ? definition_.describe_timing() : timing::Description{};
  return *timing_;
}

const lanes::Program& Shader::program(lanes::Watch watch) const {
  const hazard::Findings& conditional = verdict().conditional;
  const std::lock_guard lock(mutex_);
  std::shared_ptr<const lanes::Program>& program = programs_[static_cast<int>(watch)];
  if (program) return *program;
  lanes::Builder builder(interface().shape, watch, conditional);
  try {
    definition_.translate(builder);
  } catch (const Error& error) {
    const std::optional<uint32_t> offset = builder.offset();
    if (!offset) throw;
    throw Error(error.kind(), fmt::format("offset {:#x}: `{}`: {}", *offset,
                                          text_at(listing(), *offset), error.what()));
  }
  program = builder.finish();
  return *program;
}

const isa::Listing& Shader::listing() const {
  if (!listing_) {
    Result<isa::Listing> listing = isa::disassemble(definition_.target, definition_.code);
    listing_ = listing ? std::move(listing).value() : isa::Listing{};
  }
  return *listing_;
}

void Shader::annotate(Finding& finding) const {
  finding.stage = interface().stage;
  const std::lock_guard lock(mutex_);
  quote_instructions(listing(), finding);
}

void quote_instructions(const isa::Listing& listing, Finding& finding) {
  finding.instruction = text_at(listing, finding.offset);
  if (finding.cause_offset) finding.cause_instruction = text_at(listing, *finding.cause_offset);
}

}  // namespace lockstep::emu
