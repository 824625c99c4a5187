#include "isa/code_file.h"

#include <algorithm>

#include "isa/adreno/codec.h"
#include "isa/gcn/codec.h"
#include "isa/gcn/text/llvm.h"
#include "isa/gen/codec.h"
#include "isa/isa.h"
#include "support/file.h"

namespace lockstep::isa {
namespace {

// No whole program is like this, since each chip's last instruction has a zero byte.
bool is_text(CodeView bytes) {
  const auto ends_line = [](uint8_t byte) { return byte == '\n' || byte == '\r'; };
  const auto is_control = [&](uint8_t byte) {
    return byte < ' ' && byte != '\t' && !ends_line(byte);
  };
  return std::ranges::any_of(bytes, ends_line) && std::ranges::none_of(bytes, is_control);
}

Code unwrap(Target target, const std::string& path, Code bytes) {
  const std::string_view start(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  if (start.starts_with("\177ELF") && family(target) == Family::kGcn) {
    Result<Code> code = attempt([&] { return gcn::code_of_elf(bytes, gcn::model(target)); });
    if (!code) invalid("{}: {}", path, code.error().what());
    return std::move(code.value());
  }
  if (start.starts_with("\177ELF")) {
    invalid("{}: this is an ELF file; extract its .text section, as with objcopy -O binary", path);
  }
  if (start.starts_with("\x03\x02\x23\x07")) {
    invalid("{}: this is SPIR-V, not machine code; compile it first", path);
  }
  return bytes;
}

struct Step {
  uint32_t bytes = 0;
  bool ends = false;
};

Step step_at(Target target, CodeView code, uint32_t offset) {
  switch (family(target)) {
    case Family::kAdreno: {
      const adreno::Opcode opcode = adreno::decode(code, offset, adreno::model(target)).opcode;
      return {adreno::kInstructionBytes,
              opcode == adreno::Opcode::kEnd || opcode == adreno::Opcode::kChsh};
    }
    case Family::kGcn: {
      const gcn::Decoded decoded = gcn::decode(code, offset, gcn::model(target, true));
      const gcn::Opcode opcode = decoded.instruction.opcode;
      return {decoded.size, opcode == gcn::Opcode::s_endpgm || opcode == gcn::Opcode::s_setpc_b64};
    }
    case Family::kGen: {
      const gen::Instruction instruction = gen::decode(code, offset, gen::model(target));
      return {instruction.size(), instruction.send.end_of_thread};
    }
  }
  internal_error("there is no such target");
}

}  // namespace

uint32_t CodeFile::line_at(uint32_t offset) const {
  const auto after = std::ranges::upper_bound(lines, offset, {}, &SourceLine::offset);
  return after == lines.begin() ? 0 : std::prev(after)->number;
}

Result<CodeFile> read_code(Target target, const std::string& path) {
  return attempt([&] {
    CodeFile file;
    if (path.ends_with(".s") || path.ends_with(".asm")) {
      file.code = assemble(target, read_text(path), path, &file.lines).value();
    } else if (file.code = read_bytes(path); is_text(file.code)) {
      const std::string text(file.code.begin(), file.code.end());
      file.code = assemble(target, text, path, &file.lines).value();
    } else {
      file.code = unwrap(target, path, std::move(file.code));
    }
    if (file.code.empty()) invalid("{}: the file holds no instruction", path);
    return file;
  });
}

Result<Code> read_raw_code(Target target, const std::string& path) {
  return attempt([&] {
    Code code = read_bytes(path);
    if (is_text(code)) invalid("{}: this is text, not raw machine code", path);
    return unwrap(target, path, std::move(code));
  });
}

bool has_end(Target target, CodeView code) {
  for (uint32_t offset = 0; offset < code.size();) {
    Result<Step> step = attempt([&] { return step_at(target, code, offset); });
    if (!step) return false;
    if (step->ends) return true;
    offset += step->bytes;
  }
  return false;
}

}  // namespace lockstep::isa
