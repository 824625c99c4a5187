// If every store to a place in a private array writes the same constant, that constant is all that
// a load can rightly see. Such arrays move to the shader's own uniform buffer, equal ones once.
#include <algorithm>
#include <map>

#include "compiler/opt/passes.h"
#include "compiler/opt/rewriter.h"
#include "support/bits.h"

namespace lockstep::compiler::opt {
namespace {

using namespace ir;

// Below this, selects are cheaper than a load.
constexpr uint32_t kMinTableBytes = 68;
constexpr uint32_t kTableAlignmentWords = 4;

struct Table {
  bool is_constant = false;
  std::vector<uint32_t> words;
  std::vector<bool> written;
  uint32_t start = 0;  // In the uniform buffer, in bytes.

  void write(uint64_t index, uint32_t word) {
    is_constant &= index < words.size() && (!written[index] || words[index] == word);
    if (!is_constant) return;
    words[index] = word;
    written[index] = true;
  }
};

void note_store(const Shader& shader, Values operands, Table& table) {
  const auto is_known = [&](Value operand) { return is_ubiquitous(shader.op(operand)); };
  table.is_constant &= std::ranges::all_of(operands, is_known);
  uint64_t index = shader[operands[0]].immediate / 4;
  for (const Value data : operands.subspan(1)) {
    for (unsigned bit = 0; bit < shader.bits(data) && table.is_constant; bit += 32, ++index) {
      if (shader.is_constant(data)) table.write(index, shader[data].immediate >> bit);
    }
  }
}

std::vector<Table> find_tables(const Shader& shader) {
  std::vector<Table> tables;
  for (const PrivateArray& array : shader.info.arrays) {
    const bool fits = array.bytes >= kMinTableBytes && array.bytes <= kMaxConstantBytes;
    const size_t words = fits ? array.bytes / 4 : 0;
    tables.push_back({fits, std::vector<uint32_t>(words), std::vector<bool>(words)});
  }
  for (const Instruction& access : shader.instructions) {
    const bool stores = access.op == Op::kStorePrivate;
    if (!stores && access.op != Op::kLoadPrivate) continue;
    Table& table = tables[access.as<Memory>().array];
    table.is_constant &= (stores ? shader.bits(shader.operands(access)[1]) : access.bits) >= 32;
    if (stores) note_store(shader, shader.operands(access), table);
  }
  return tables;
}

// Returns whether any found room.
bool place_tables(std::vector<Table>& tables, ShaderInfo& info) {
  std::map<std::vector<uint32_t>, uint32_t> placed;
  for (size_t array = 0; array < tables.size(); ++array) {
    Table& table = tables[array];
    if (!table.is_constant) continue;
    if (!placed.contains(table.words)) {
      const size_t start = info.constants.size();
      table.is_constant = (start + table.words.size()) * 4 <= kMaxConstantBytes;
      if (!table.is_constant) continue;
      placed.emplace(table.words, start * 4);
      info.constants.insert(info.constants.end(), table.words.begin(), table.words.end());
      info.constants.resize(align_up(info.constants.size(), kTableAlignmentWords));
    }
    table.start = placed[table.words];
    info.arrays[array].bytes = 0;
  }
  return !placed.empty();
}

class Extraction : public Rewriter {
 public:
  Extraction(Shader& shader, const std::vector<Table>& tables)
      : Rewriter(shader), tables_(tables) {}

 private:
  void visit(Value at, Values operands) override {
    const Instruction& access = old[at];
    const auto memory = access.as<Memory>();
    const bool is_private = access.op == Op::kLoadPrivate || access.op == Op::kStorePrivate;
    if (!is_private || !tables_[memory.array].is_constant) {
      copy(at, operands);
    } else if (access.op == Op::kLoadPrivate) {
      const Value buffer = b.descriptor({.binding = constants_binding(old.info.stage)}, b.u32(0));
      const Value offset = b.alu_imm(Op::kIAdd, operands[0], tables_[memory.array].start);
      const Memory uniform{.alignment =
                               std::min<uint16_t>(memory.alignment, kTableAlignmentWords * 4)};
      replace_results(at, b.emit(Op::kLoadUniform, access.bits, {buffer, offset},
                                 to_immediate(uniform), access.results));
    }
  }

  const std::vector<Table>& tables_;
};

}  // namespace

bool extract_constants(Shader& shader) {
  if (shader.info.arrays.empty()) return false;
  std::vector<Table> tables = find_tables(shader);
  if (!place_tables(tables, shader.info)) return false;
  Extraction(shader, tables).run();
  return true;
}

}  // namespace lockstep::compiler::opt
