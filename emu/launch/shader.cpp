#include "emu/launch/shader.h"

#include <algorithm>

#include "isa/isa.h"

namespace lockstep::emu {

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
  const std::lock_guard lock(mutex_);
  std::shared_ptr<const lanes::Program>& program = programs_[static_cast<int>(watch)];
  if (!program) {
    lanes::Builder builder(interface().shape, watch);
    definition_.translate(builder);
    program = builder.finish();
  }
  return *program;
}

void Shader::annotate(Finding& finding) const {
  finding.stage = interface().stage;
  const std::lock_guard lock(mutex_);
  if (!listing_) {
    Result<isa::Listing> listing = isa::disassemble(definition_.target, definition_.code);
    listing_ = listing ? std::move(listing).value() : isa::Listing{};
  }
  quote_instructions(*listing_, finding);
}

void quote_instructions(const isa::Listing& listing, Finding& finding) {
  const auto text_at = [&](uint32_t offset) {
    const auto line = std::ranges::lower_bound(listing, offset, {}, &isa::ListingLine::offset);
    return line != listing.end() && line->offset == offset ? line->text : std::string();
  };
  finding.instruction = text_at(finding.offset);
  if (finding.cause_offset) finding.cause_instruction = text_at(*finding.cause_offset);
}

}  // namespace lockstep::emu
