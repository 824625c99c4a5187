// The rules that one instruction can break by itself (Mesa: brw_eu_validate.c).
#include <algorithm>

#include "emu/gen/hazard/rules.h"

namespace lockstep::emu::gen {
namespace {

constexpr unsigned kMaxSamplerRegisters = 11;

struct Range {
  unsigned first;
  unsigned count;

  unsigned end() const { return first + count; }
  bool overlaps(Range other) const { return first < other.end() && other.first < end(); }
};

void check_send(const Reporter& report, const Instruction& in, const Send& send) {
  if (!in.src[0].is_direct_grf()) {
    return report("gen.send-operand", in.src[0], "is a payload but not a directly addressed GRF",
                  "copy the payload to GRFs");
  }
  const bool split = in.form() == Form::kSplitSend && in.src[1].is_direct_grf();
  const Range first{in.src[0].reg, std::max(send.first_length(), 1u)};
  const Range second{in.src[1].reg, split ? send.second_length : 0u};
  const Range response{in.dst.reg, in.dst.is_direct_grf() ? send.response_length() : 0};
  for (unsigned i = 0; i < (split ? 2 : 1); ++i) {
    if (send.end_of_thread && in.src[i].reg < kFirstEotGrf) {
      report("gen.eot-high-grf", in.src[i],
             "holds an end-of-thread payload, which a new thread's may overwrite",
             "put the payload in r112 to r127");
    }
    if ((i == 0 ? first : second).end() > kGrfCount) {
      report("gen.span", in.src[i], "starts a payload that runs past r127", "move it down");
    }
  }
  if (send.sfid == Sfid::kSampler && first.count + second.count > kMaxSamplerRegisters) {
    report("gen.message", in.src[0], "starts a sampler message of more than 11 registers",
           "send fewer parameters, as by turning gradients into a level, or use SIMD8");
  }
  if (send.sfid == Sfid::kRenderCache && send.extended != 0 &&
      !report.program.model.describes_render_target) {
    report("gen.message", "", "has an extended descriptor that only later chips read",
           "put a null surface in the binding table, and the target's index in the header");
  }
  if (response.end() > kGrfCount) {
    report("gen.span", in.dst, "starts a response that runs past r127", "move it down");
  }
  if (second.count != 0 && first.overlaps(second)) {
    report("gen.sends-overlap", in.src[1], "starts a second payload that overlaps the first",
           "copy one payload elsewhere");
  }
  if (report.program.model.has_skylake_errata && response.count != 0 &&
      response.end() == kGrfCount &&
      (response.overlaps(first) || (second.count != 0 && response.overlaps(second)))) {
    report("gen.send-r127", "r127", "receives a response that overlaps the payload",
           "keep the response out of r127, or apart from the payload");
  }
}

class AluRules {
 public:
  AluRules(const Reporter& report, const Instruction& in)
      : report_(report),
        model_(report.program.model),
        in_(in),
        dst_(in.dst),
        sources_(sources(in)) {}

  void run() {
    check_alignment(dst_);
    for (const Operand& source : sources_) check_alignment(source);
    check_spans();
    check_halves();
    check_modifiers();
    check_control_register();
    check_features();
    if (in_.form() == Form::kTernary) return check_ternary();
    if (!in_.is_align16()) {
      for (const Operand& source : sources_) check_region(source);
    }
    check_vector_immediate();
    check_mixed_float();
    if (in_.exec_size > 1) {
      check_conversion();
      check_destination_stride();
    }
    if (in_.opcode == Opcode::kMul) check_multiply();
    if (in_.opcode == Opcode::kMath) check_math();
  }

 private:
  template <class Test>
  bool any_source(Test test) const {
    return std::ranges::any_of(sources_, test);
  }
  bool has_type(Type type) const {
    return dst_.type == type || any_source([&](const Operand& s) { return s.type == type; });
  }
  bool is_mixed_float() const { return has_type(Type::kF) && has_type(Type::kHF); }
  unsigned dst_step() const { return dst_.region.horizontal * size_of(dst_.type); }

  const char* region_fault(const Operand& source) const {
    const auto [vertical, width, horizontal] = source.region;
    if (width > in_.exec_size) return "has a region wider than the execution size";
    if (width == 1 && horizontal != 0) return "has width 1 but a horizontal stride";
    if (vertical == Region::kPerRow) return nullptr;
    if (width == in_.exec_size && horizontal != 0 && vertical != width * horizontal) {
      return "has one row, whose vertical stride is not its width times its horizontal stride";
    }
    if (in_.exec_size == 1 && vertical != 0) return "has a stride in a single channel";
    if (source.region.is_scalar() && width != 1) return "has no strides but a width above 1";
    for (unsigned first = 0; source.is_direct_grf() && first < in_.exec_size; first += width) {
      const auto reg = [&](unsigned channel) {
        return (source.byte + in_.element(source, channel) * size_of(source.type)) / kGrfBytes;
      };
      if (reg(first) != reg(first + width - 1)) return "has a row that crosses into the next GRF";
    }
    return nullptr;
  }

  void check_region(const Operand& source) {
    if (const char* fault = source.is_immediate() ? nullptr : region_fault(source)) {
      report_("gen.region", source, fault, "describe the same elements with a legal region");
    }
  }

  void check_span(const Operand& operand, unsigned bytes) {
    if (!operand.is_direct_grf()) return;
    if (operand.byte + bytes > 2 * kGrfBytes) {
      report_("gen.span", operand, "starts an operand that spans more than two GRFs",
              "split the instruction");
    } else if (operand.grf_byte() + bytes > kGrfCount * kGrfBytes) {
      report_("gen.span", operand, "starts an operand that runs past r127", "move it down");
    }
  }

  void check_spans() {
    check_span(dst_, destination_span(in_));
    for (const Operand& source : sources_) check_span(source, source_span(in_, source));
    if (dst_.region.horizontal == 0 && !dst_.is_null()) {
      report_("gen.span", dst_, "is a destination with stride 0", "use stride 1");
    }
    if (!in_.no_mask && in_.first_channel % in_.exec_size != 0) {
      report_("gen.span", "", "has a channel offset that is not a multiple of its execution size",
              "split the instruction");
    }
  }

  Range source_bytes(unsigned index, unsigned channel) const {
    const Operand& source = in_.src[index];
    if (in_.opcode == Opcode::kPln) {
      if (index == 0) return {source.grf_byte(), 16};
      return {source.grf_byte() + channel / 8 * 2 * kGrfBytes, 2 * kGrfBytes};
    }
    const unsigned bytes = size_of(source.type);
    return {source.grf_byte() + in_.element(source, channel) * bytes, bytes};
  }

  // The chip runs a two-GRF instruction as two, one after the other.
  void check_halves() {
    if (!dst_.is_direct_grf() || destination_span(in_) <= kGrfBytes) return;
    const unsigned half = in_.exec_size / 2;
    for (unsigned i = 0; i < sources_.size(); ++i) {
      bool clobbered = false;
      for (unsigned later = half; sources_[i].is_direct_grf() && later < in_.exec_size; ++later) {
        const Range read = source_bytes(i, later);
        for (unsigned earlier = 0; earlier < half; ++earlier) {
          clobbered |= read.overlaps({dst_.grf_byte() + earlier * dst_step(), size_of(dst_.type)});
        }
      }
      if (!clobbered) continue;
      report_("gen.compressed-overlap", sources_[i],
              "is overwritten by the instruction's first half before its second half reads it",
              "keep the destination apart from the source, or give both the same region");
    }
  }

  void check_modifiers() {
    const bool has_condition = in_.condition != Condition::kNone;
    if ((in_.opcode == Opcode::kCmp || in_.opcode == Opcode::kCsel) && !has_condition) {
      report_("gen.modifier", "", "compares without a condition", "add one");
    }
    if (in_.opcode == Opcode::kSel && has_condition == (in_.predicate != Predicate::kNone)) {
      report_("gen.modifier", "", "selects by both a predicate and a condition, or by neither",
              "use one of them");
    }
    if (is_logic(in_.opcode) && any_source([](const Operand& s) { return s.abs; })) {
      report_("gen.modifier", "", "takes an absolute value in a logic operation",
              "take it with a mov first");
    }
  }

  void check_control_register() {
    const auto is_control = [](const Operand& operand) { return operand.is(Arf::kControl); };
    if (!model_.has_software_scoreboard && (is_control(dst_) || any_source(is_control)) &&
        in_.thread_control != ThreadControl::kSwitch) {
      report_("gen.cr0-switch", "cr0", "is an operand, and the pipeline does not track it",
              "add {Switch}");
    }
  }

  // What the encoding can say, and only other chips can do.
  void check_features() {
    const auto is_dword = [](const Operand& s) {
      return !is_float(s.type) && size_of(s.type) == 4;
    };
    const bool multiplies = in_.opcode == Opcode::kMul || in_.opcode == Opcode::kMad;
    if (!model_.has_dword_multiply && multiplies &&
        std::ranges::all_of(sources_.last(2), is_dword)) {
      report_("gen.mul", sources_.back(), "is a dword multiplied by a dword",
              "multiply by each of its words, or use mul and mach");
    }
    if (!model_.has_power &&
        (in_.function == MathFunction::kPow || in_.function == MathFunction::kFdiv)) {
      report_("gen.math", "", "is a function that this chip lacks", "use log, exp and inv");
    }
    if (!model_.has_byte_second_source && sources_.size() > 1 && size_of(sources_[1].type) == 1) {
      report_("gen.region", sources_[1], "is a second source of bytes",
              "widen it with a mov first");
    }
  }

  void check_ternary() {
    if (!model_.has_align16 && dst_.byte % 8 != 0) {
      report_("gen.three-src", dst_,
              "is a destination of three sources, and not aligned to 8 bytes", "align it");
    }
    if (model_.has_align16 && !in_.is_align16()) {
      report_("gen.three-src", "", "has three sources in Align1 mode", "use Align16");
    }
    for (const Operand& source : sources_) {
      if (source.region.is_scalar() && size_of(source.type) == 8) {
        report_("gen.three-src", source, "is a replicated 64-bit source",
                "broadcast it with a mov first");
      }
    }
  }

  void check_vector_immediate() {
    const Operand& last = sources_.back();
    if (!is_vector(last.type)) return;
    if (dst_.byte % 16 != 0 || dst_step() != size_of(last.type)) {
      report_("gen.vector-imm", dst_, "is misaligned or wrongly strided for a vector immediate",
              "align it to 16 bytes, with a word stride for :v and :uv or a dword stride for :vf");
    }
  }

  void check_mixed_float() {
    if (!is_mixed_float()) return;
    if (any_source([](const Operand& source) { return source.indirect; })) {
      report_("gen.mixed-float", "", "mixes :f and :hf with an indirect source",
              "copy the source to a register first");
    }
    const bool packed_half = dst_.type == Type::kHF && dst_.region.horizontal == 1;
    if (in_.exec_size > 8 &&
        (packed_half || (dst_.type == Type::kF && in_.opcode != Opcode::kMov))) {
      report_("gen.mixed-float", dst_, "takes more than 8 channels that mix :f and :hf",
              "split the instruction into SIMD8 halves");
    }
  }

  void check_conversion() {
    const auto is_byte_or_half = [](Type type) { return size_of(type) == 1 || type == Type::kHF; };
    for (const Operand& source : sources_) {
      const auto between = [&](auto one, auto other) {
        return (one(source.type) && other(dst_.type)) || (one(dst_.type) && other(source.type));
      };
      if (between(is_byte_or_half, [](Type type) { return size_of(type) == 8; })) {
        report_("gen.convert", dst_, "is converted directly between 64 bits and a byte or half",
                "convert through a 32-bit type");
      } else if (between([](Type type) { return type == Type::kHF; },
                         [](Type type) { return !is_float(type); }) &&
                 (dst_step() != 4 || dst_.byte % 4 != 0)) {
        report_("gen.convert", dst_,
                "is converted between an integer and a half, but not in dwords",
                "give the destination a dword's stride and alignment");
      }
    }
  }

  bool is_raw_move() const {
    const Operand& source = sources_[0];
    return in_.opcode == Opcode::kMov && !in_.saturate && !source.negate && !source.abs &&
           !is_vector(source.type) && size_of(source.type) == size_of(dst_.type) &&
           is_float(source.type) == is_float(dst_.type);
  }

  void check_destination_stride() {
    const unsigned bytes = size_of(dst_.type);
    if (bytes == 1 && is_raw_move()) return;
    unsigned execution_bytes = 2;
    for (const Operand& s : sources_) execution_bytes = std::max(execution_bytes, size_of(s.type));
    if (is_mixed_float() || execution_bytes <= bytes) return;
    if (dst_step() != execution_bytes || dst_.byte % execution_bytes > (bytes == 1 ? 1 : 0)) {
      report_("gen.dst-stride", dst_, "is narrower than the execution type, but not spaced like it",
              "give it the execution type's stride and alignment");
    }
  }

  void check_multiply() {
    if (is_float(sources_[1].type)) return;
    if (size_of(sources_[0].type) < 4 && size_of(sources_[1].type) == 4) {
      report_("gen.mul", sources_[1], "is a dword multiplied by a narrower first source",
              "put the dword first");
    }
    if (any_source([](const Operand& source) { return size_of(source.type) == 4; }) &&
        !is_float(dst_.type) && size_of(dst_.type) <= 4 &&
        (in_.saturate || in_.condition != Condition::kNone)) {
      report_("gen.mul", dst_, "takes a dword product with saturation or a condition",
              "apply them in a later instruction");
    }
  }

  void check_alignment(const Operand& operand) {
    if (operand.byte % size_of(operand.type) == 0) return;
    report_("gen.region", operand, "starts at a byte that is no multiple of its type's size",
            "align the subregister");
  }

  void check_math() {
    const bool divides = is_integer_division(in_.function);
    if (divides && any_source([](const Operand& source) { return source.negate || source.abs; })) {
      report_("gen.math", "", "divides integers with a source modifier",
              "apply it with a mov first");
    }
    if ((divides || dst_.type == Type::kHF) && in_.exec_size > 8) {
      report_("gen.math", "", "is integer or half math on more than 8 channels",
              "split it into SIMD8 instructions");
    }
  }

  const Reporter& report_;
  const Model& model_;
  const Instruction& in_;
  const Operand& dst_;
  std::span<const Operand> sources_;
};

}  // namespace

void check_operands(const Reporter& report) {
  const Instruction& in = report.program[report.index];
  if (in.is_send()) check_send(report, in, report.program.message(report.index).send);
  if (in.is_alu()) AluRules(report, in).run();
}

}  // namespace lockstep::emu::gen
