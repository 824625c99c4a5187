#include "compiler/regalloc/regalloc.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <numeric>
#include <random>
#include <set>

#include "compiler/regalloc/allocate.h"
#include "compiler/regalloc/passes.h"
#include "compiler/regalloc/tests/toy_machine.h"
#include "compiler/regalloc/validate/validate.h"
#include "support/error.h"

namespace lockstep::compiler::regalloc {
namespace {

using namespace mir;

constexpr ValueClass kWord{toy::kVector, Layout::kLanes, 4, 4};
constexpr ValueClass kVec4{toy::kVector, Layout::kLanes, 16, 4};

unsigned count_moves(const Program& program) {
  unsigned count = 0;
  for (const Block& block : program.blocks) {
    for (const Instruction& instruction : block.instructions) {
      if (instruction.opcode == toy::kMove || instruction.opcode == toy::kSwap) ++count;
    }
  }
  return count;
}

class AllocatorTest : public testing::TestWithParam<Allocator> {
 protected:
  Options options() const { return {.allocator = GetParam(), .validate = true}; }

  Program allocate_only(const toy::Source& source, toy::Target& target) const {
    Program program = toy::select(source, target);
    lower_phis(program, target);
    lower_merges(program, target);
    Liveness liveness(program, target);
    liveness.measure(program);
    isolate_constraints(program);
    liveness.measure(program);
    allocate(program, target, liveness, options());
    return program;
  }
};

INSTANTIATE_TEST_SUITE_P(, AllocatorTest, testing::Values(Allocator::kSsa, Allocator::kGraph));

// The programs mix sizes, layouts and every constraint, in nested loops and branches that diverge.
TEST_P(AllocatorTest, GeneratedProgramsComputeWhatEachLaneWouldAlone) {
  EXPECT_TRUE(rc::check([&] {
    const auto seed = *rc::gen::noShrink(rc::gen::resize(100, rc::gen::arbitrary<uint32_t>()));
    const toy::Source source =
        toy::generate(seed, *rc::gen::inRange(1U, 14U), *rc::gen::inRange(1U, 24U));
    toy::Target target(*rc::gen::element(1U, 2U, 6U));
    Options chosen = options();
    chosen.debug.spill_all = *rc::gen::element(false, false, false, true);
    chosen.debug.no_sched = *rc::gen::arbitrary<bool>();
    Program program = toy::select(source, target);
    assign_registers(program, target, chosen);
    RC_ASSERT(toy::execute(source, program, target) == toy::evaluate(source));
  }));
}

struct OperandKind {
  const char* name;
  bool (*matches)(const Instruction& instruction, const Operand& operand, bool is_def);
};

constexpr OperandKind kOperandKinds[] = {
    {"use", [](auto& i, auto& o, bool def) { return !i.is_pseudo() && !def && o.flags == 0; }},
    {"definition",
     [](auto& i, auto& o, bool def) { return !i.is_pseudo() && def && o.flags == 0; }},
    {"fixed use", [](auto&, auto& o, bool def) { return !def && o.has(Operand::kFixed); }},
    {"fixed definition", [](auto&, auto& o, bool def) { return def && o.has(Operand::kFixed); }},
    {"tied", [](auto&, auto& o, bool) { return o.has(Operand::kTied); }},
    {"early clobber", [](auto&, auto& o, bool) { return o.has(Operand::kEarlyClobber); }},
    {"update", [](auto&, auto& o, bool) { return o.has(Operand::kUpdate); }},
    {"narrow", [](auto&, auto& o, bool) { return o.bytes == 2; }},
    {"condition", [](auto& i, auto&, bool) { return i.has(Instruction::kTerminator); }},
    {"copy", [](auto& i, auto&, bool) { return i.opcode == kCopy; }},
    {"collect", [](auto& i, auto&, bool) { return i.opcode == kCollect; }},
    {"split", [](auto& i, auto&, bool) { return i.opcode == kSplit; }},
    {"spill", [](auto&, auto& o, bool def) { return def && o.file == toy::kScratch; }},
    {"reload", [](auto&, auto& o, bool def) { return !def && o.file == toy::kScratch; }},
};

std::vector<Operand*> operands_of_kind(Program& program, const OperandKind& kind) {
  std::vector<Operand*> found;
  for (const Block& block : program.blocks) {
    for (const Instruction& instruction : block.instructions) {
      for (Operand& operand : instruction.all_operands()) {
        const bool is_def = &operand < instruction.uses().data();
        if (operand.is_value() && operand.reg != kNoRegister &&
            kind.matches(instruction, operand, is_def)) {
          found.push_back(&operand);
        }
      }
    }
  }
  return found;
}

// A fault that the validator lets through must be one that does no harm.
TEST_P(AllocatorTest, ValidatorCatchesFaultsInEveryKindOfOperand) {
  std::array<unsigned, std::size(kOperandKinds)> caught{};
  std::mt19937 random(1);
  for (uint32_t seed = 0; seed < 12; ++seed) {
    const toy::Source source = toy::generate(seed, 10, 12);
    toy::Target target(1);
    const Program sound = allocate_only(source, target);
    for (size_t kind = 0; kind < caught.size(); ++kind) {
      Program program = sound.clone();
      const std::vector<Operand*> operands = operands_of_kind(program, kOperandKinds[kind]);
      if (operands.empty()) continue;
      Operand& victim = *operands[random() % operands.size()];
      victim.reg ^= program[victim.value()].type.align << (random() % 2);
      const bool accepted = bool(attempt([&] { return validate_registers(program, target), 0; }));
      if (!accepted) {
        ++caught[kind];
        continue;
      }
      lower_copies(program, target);
      EXPECT_EQ(toy::execute(source, program, target), toy::evaluate(source))
          << kOperandKinds[kind].name << ", seed " << seed;
    }
  }
  for (size_t kind = 0; kind < caught.size(); ++kind) {
    EXPECT_GT(caught[kind], 0U) << kOperandKinds[kind].name;
  }
}

// A fault in what nest_vectors and lower_phis made, which no check of registers could see. Each
// returns false if it does not apply to the instruction.
struct Rewrite {
  const char* name;
  bool (*plant)(const Program& program, std::vector<Instruction>& block, size_t at);
};

constexpr Rewrite kWrongRewrites[] = {
    {"a lost copy",
     [](auto&, auto& block, size_t at) {
       if (block[at].opcode != kCopy || block[at].id != 0 || block[at].has(Instruction::kMerge))
         return false;
       block[at].opcode = kUndef;
       block[at].use_count = 0;
       return true;
     }},
    {"a merge of every lane",
     [](auto&, auto& block, size_t at) {
       if (!block[at].has(Instruction::kMerge)) return false;
       block[at].flags = block[at].def().flags = 0;
       return true;
     }},
    {"another value",
     [](auto& program, auto& block, size_t at) {
       if (at == 0 || block[at].use_count == 0 || block[at - 1].def_count == 0) return false;
       Operand& use = block[at].use(0);
       const Operand& other = block[at - 1].def();
       if (!use.is_value() || !other.is_value() || use.bits == other.bits ||
           program[use.value()].type != program[other.value()].type)
         return false;
       use.bits = other.bits;
       return true;
     }},
    {"another part of a vector",
     [](auto&, auto& block, size_t at) {
       if (block[at].use_count == 0 || block[at].use(0).offset == 0) return false;
       block[at].use(0).offset = 0;
       return true;
     }},
};

TEST(Validator, CatchesWrongRewritesOfPhisAndVectors) {
  for (const Rewrite& rewrite : kWrongRewrites) {
    unsigned caught = 0;
    for (uint32_t seed = 0; seed < 6; ++seed) {
      const toy::Source source = toy::generate(seed, 10, 12);
      toy::Target target(2);
      Program sound = toy::select(source, target);
      const Program before = snapshot(sound);
      nest_vectors(sound, target);
      lower_phis(sound, target);
      for (size_t block = 0; block < sound.blocks.size(); ++block) {
        for (size_t at = seed % 3; at < sound.blocks[block].instructions.size(); at += 3) {
          Program program = sound.clone();
          if (!rewrite.plant(program, program.blocks[block].instructions, at)) continue;
          if (!attempt([&] { return validate_values(before, program, target), 0; })) {
            ++caught;
            continue;
          }
          // What it lets through must do no harm.
          assign_registers(program, target, {});
          EXPECT_EQ(toy::execute(source, program, target), toy::evaluate(source))
              << rewrite.name << ", seed " << seed;
        }
      }
    }
    EXPECT_GT(caught, 0U) << rewrite.name;
  }
}

TEST(Validator, CatchesMovesThatDoNotMakeTheirCopy) {
  toy::Target target(1);
  Program program;
  std::array<Operand, 3> at;
  for (unsigned n = 0; n < at.size(); ++n) (at[n] = program.add_value(kWord)).reg = 4 * n;
  const Instruction exchange =
      program.make(kCopy, std::array{at[0], at[1]}, std::array{at[1], at[0]});
  const auto accepts = [&](std::vector<Transfer> transfers) {
    return bool(attempt([&] { return validate_transfers(exchange, transfers, target), 0; }));
  };
  EXPECT_TRUE(accepts({{at[0], at[1], true}}));
  EXPECT_FALSE(accepts({{at[0], at[1]}, {at[1], at[0]}}));
  EXPECT_FALSE(accepts({{at[2], at[0]}, {at[0], at[1]}, {at[1], at[2]}}));
}

TEST_P(AllocatorTest, HandsOutRegistersInRotation) {
  toy::Target target(4);
  Program program;
  Builder b(program, &program[program.add_block()].instructions);
  b.emit(toy::kOutput, {}, {b.emit(toy::kHash, {b.temp(kVec4)}, {}).def()});
  for (int n = 0; n < 4; ++n)
    b.emit(toy::kOutput, {}, {b.emit(toy::kHash, {b.temp(kWord)}, {}).def()});
  assign_registers(program, target, {.allocator = GetParam(), .debug = {.no_sched = true}});
  std::set<uint32_t> registers;
  for (const Instruction& instruction : program.blocks[0].instructions) {
    if (instruction.def_count != 0 && instruction.def().bytes == 4)
      registers.insert(instruction.def().reg);
  }
  EXPECT_EQ(registers.size(), 4U);  // One would do.
}

// One value too many is live through a loop. The one that the loop reads is read least often, in
// the text.
TEST(GraphAllocator, SpillsWhatALoopDoesNotRead) {
  toy::Target target(1);
  Program program;
  for (int n = 0; n < 3; ++n) program.add_block();
  for (const Graph graph : {kLogical, kPhysical}) {
    for (const auto& [from, to] : {std::pair(0, 1), {1, 1}, {1, 2}})
      program.add_edge(graph, BlockId(from), BlockId(to));
  }
  program.blocks[1].loop = program.blocks[1].latch = BlockId(1);
  Builder b(program, &program.blocks[0].instructions);
  std::array<Operand, 5> values;
  for (Operand& value : values) value = b.emit(toy::kHash, {b.temp(kVec4)}, {}).def();
  b.out = &program.blocks[1].instructions;
  b.emit(toy::kOutput, {}, {values[0]});
  b.out = &program.blocks[2].instructions;
  for (int n = 0; n < 12; ++n) b.emit(toy::kOutput, {}, {values[1 + n % 4]});
  b.emit(toy::kOutput, {}, {values[0]});
  assign_registers(program, target,
                   {.allocator = Allocator::kGraph, .debug = {.no_sched = true}, .validate = true});
  EXPECT_GT(program.reloads, 0U);
  EXPECT_EQ(program.blocks[1].instructions.size(), 1U);
}

TEST_P(AllocatorTest, VectorsAndTheirPartsCostNoCopy) {
  toy::Target target(4);
  Program program;
  Builder b(program, &program[program.add_block()].instructions);
  const Operand loaded = b.emit(toy::kHash, {b.temp(kVec4)}, {}).def();
  std::array<Operand, 4> parts;
  b.split(loaded, kWord, parts);
  for (Operand& part : parts) part = b.emit(toy::kHash, {b.temp(kWord)}, {part}).def();
  b.emit(toy::kOutput, {}, {b.collect(kVec4, parts), loaded});
  assign_registers(program, target, options());
  EXPECT_EQ(count_moves(program), 0U);
  EXPECT_EQ(program.usage[toy::kVector], 32U);
}

TEST_P(AllocatorTest, AnInputStaysWhereItArrivesAndThenGivesWay) {
  toy::Target target(4);
  Program program;
  Builder b(program, &program[program.add_block()].instructions);
  const Operand input = b.temp(kVec4);
  b.emit(kInput, {input.fixed(0)}, {});
  const Operand word = b.emit(toy::kHash, {b.temp(kWord)}, {input}).def();
  const Operand payload = b.emit(toy::kHash, {b.temp(kVec4)}, {word}).def();
  b.emit(toy::kOutput, {}, {payload.fixed(0)});
  assign_registers(program, target, options());
  EXPECT_EQ(count_moves(program), 0U);
  EXPECT_EQ(program.usage[toy::kVector], 16U);
}

TEST_P(AllocatorTest, SpillsOnlyWhatLiesIdleAndReusesItsSlot) {
  toy::Target target(1);
  Program program;
  Builder b(program, &program[program.add_block()].instructions);
  const auto make = [&] { return b.emit(toy::kHash, {b.temp(kVec4)}, {}).def(); };
  for (int round = 0; round < 3; ++round) {
    const Operand idle = make();
    const std::array busy{make(), make(), make(), make()};
    for (int use = 0; use < 3; ++use) b.emit(toy::kOutput, {}, busy);
    b.emit(toy::kOutput, {}, {idle});
  }
  Options in_order = options();
  in_order.debug.no_sched = true;
  assign_registers(program, target, in_order);
  EXPECT_EQ(program.reloads, 3U);
  EXPECT_EQ(program.usage[toy::kScratch], 16U);
}

// Shuffles values of mixed sizes in a full file, so that no register is free.
TEST(LowerCopies, PermutesOverlappingValuesOfMixedSizes) {
  EXPECT_TRUE(rc::check([] {
    const auto sizes = *rc::gen::container<std::vector<uint16_t>>(
        10, rc::gen::element<uint16_t>(2, 4, 6, 8, 12, 16));
    std::vector<size_t> order(sizes.size());
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), std::mt19937(*rc::gen::arbitrary<uint32_t>()));

    Program program;
    std::vector<Operand> from;
    uint32_t end = 0;
    for (const uint16_t bytes : sizes) {
      from.push_back(program.add_value({toy::kVector, Layout::kLanes, bytes, 2}));
      from.back().reg = std::exchange(end, end + bytes);
    }
    std::vector<Operand> to = from;
    std::vector<uint32_t> expected;
    for (const size_t index : order) {
      to[index].reg = expected.size();
      for (unsigned byte = 0; byte < sizes[index]; ++byte)
        expected.push_back(from[index].reg + byte);
    }
    Builder(program, &program[program.add_block()].instructions).emit(kCopy, to, from);
    toy::Target target(1);
    lower_copies(program, target, true);

    std::vector<uint32_t> file(end);
    std::iota(file.begin(), file.end(), 0);
    for (const Instruction& move : program.blocks[0].instructions) {
      for (unsigned byte = 0; byte < move.def().bytes; ++byte) {
        const uint32_t old =
            std::exchange(file[move.def().reg + byte], file[move.use(0).reg + byte]);
        if (move.opcode == toy::kSwap) file[move.use(0).reg + byte] = old;
      }
    }
    RC_ASSERT(file == expected);
  }));
}

}  // namespace
}  // namespace lockstep::compiler::regalloc
