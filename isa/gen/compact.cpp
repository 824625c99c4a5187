// The 64-bit form. Groups of fields are replaced by indices into tables that are fixed in the chip
// (Mesa: brw_eu_compact.c). One description of each layout serves both directions.

#include <algorithm>
#include <initializer_list>

#include "isa/gen/codec.h"
#include "isa/gen/fields.h"

namespace lockstep::isa::gen {
namespace {

using namespace fields;

constexpr std::array<uint64_t, 32> kControls{
    0x2,    0x4000, 0x4001, 0x4002, 0x4003,  0x4004,  0x4005,  0x4007,  0x4008,  0x4009, 0x400d,
    0x6000, 0x6001, 0x6002, 0x6003, 0x6004,  0x6005,  0x6007,  0x6009,  0x600d,  0x6010, 0x6100,
    0x8000, 0x8002, 0x8004, 0x8100, 0x16000, 0x16010, 0x18000, 0x18100, 0x28000, 0x28100};
constexpr std::array<uint64_t, 32> kDataTypes{
    0x40001, 0x40040, 0x40041, 0x400c1, 0x4015d, 0x405dd, 0x40741, 0x40745,
    0x4075d, 0x41041, 0x43040, 0x43041, 0x45145, 0x47144, 0x47145, 0x5c75d,
    0x5d71d, 0x5d75c, 0x5d75d, 0x5f75c, 0x0040c, 0x4005d, 0x40145, 0x41040,
    0x45144, 0x47104, 0x49209, 0x5775d, 0x5f75d, 0x4f34c, 0x49248, 0x4b248};
constexpr std::array<uint64_t, 32> kSubregisters{
    0x0,    0x1,    0x8,    0xf,    0x10,   0x80,   0x100,  0x180,  0x200,  0x210,  0x280,
    0x1000, 0x1001, 0x1081, 0x1082, 0x1083, 0x1084, 0x1087, 0x1088, 0x108e, 0x108f, 0x1180,
    0x11e8, 0x2000, 0x2180, 0x3000, 0x3c87, 0x4000, 0x5000, 0x6000, 0x7000, 0x701c};
constexpr std::array<uint64_t, 32> kRegions{0x0,   0x2,   0x10,  0x12,  0x18,  0x20,  0x28,  0x48,
                                            0x50,  0x70,  0x78,  0x300, 0x302, 0x308, 0x310, 0x312,
                                            0x320, 0x328, 0x338, 0x340, 0x342, 0x348, 0x350, 0x360,
                                            0x368, 0x370, 0x371, 0x378, 0x468, 0x469, 0x46a, 0x588};
constexpr std::array<uint64_t, 4> kTernaryControls{0x806001, 0x6001, 0x8001, 0x8021};
constexpr std::array<uint64_t, 4> kTernarySources{0x7272720f000, 0x7272720f002, 0x7272720f008,
                                                  0x7272720f020};

// Lists the parts of a compacted instruction to `mover`. A table entry holds its fields side by
// side, the first highest.
template <class Mover>
void ternary_layout(Mover& mover) {
  mover.index({9, 8}, kTernaryControls, {{36, 35}, {34, 32}, {28, 8}});
  mover.index({11, 10}, kTernarySources, {{114, 107}, {93, 86}, {72, 65}, {55, 37}});
  mover.copy({18, 12}, {62, 56});
  mover.copy({30, 30}, kBreakpoint);
  mover.copy({31, 31}, kSaturate);
  constexpr std::array kReplicate{Field{28, 28}, Field{32, 32}, Field{33, 33}};
  for (unsigned i = 0; i < 3; ++i) {
    const ternary::Source& source = ternary::kSources[i];
    mover.copy(kReplicate[i], source.replicate);
    mover.copy(Field{36, 34} + 3 * i, source.dword);
    mover.copy(Field{49, 43} + 7 * i, Field{6, 0} + source.reg.low);
  }
}

bool has_immediate(const Bits& bits) {
  return static_cast<File>(get(bits, kSources[0].file)) == File::kImmediate ||
         static_cast<File>(get(bits, kSources[1].file)) == File::kImmediate;
}

template <class Mover>
void ordinary_layout(Mover& mover) {
  mover.index({17, 13}, kDataTypes, {{63, 61}, {94, 89}, {46, 35}});
  mover.index({12, 8}, kControls, {{33, 31}, {23, 12}, {10, 9}, {34, 34}, {8, 8}});
  mover.index({34, 30}, kRegions, {{88, 77}});
  mover.copy({7, 7}, kBreakpoint);
  mover.copy({23, 23}, kWriteAccumulator);
  mover.copy({27, 24}, kFunction);
  mover.copy({47, 40}, kDst.reg);
  mover.copy({55, 48}, kSources[0].reg);
  if (has_immediate(mover.full)) {
    mover.index({22, 18}, kSubregisters, {{68, 64}, {52, 48}});
    mover.copy({63, 56}, {103, 96});
    mover.copy_signed({39, 35}, {127, 104});
  } else {
    mover.index({22, 18}, kSubregisters, {{100, 96}, {68, 64}, {52, 48}});
    mover.index({39, 35}, kRegions, {{120, 109}});
    mover.copy({63, 56}, kSources[1].reg);
  }
}

template <class Mover>
void layout(Mover& mover) {
  mover.copy(kOpcode, kOpcode);
  const Form form = kOpcodes[get(mover.full, kOpcode)].form;
  if (form == Form::kBare) return mover.copy({7, 7}, kBreakpoint);
  form == Form::kTernary ? ternary_layout(mover) : ordinary_layout(mover);
}

struct Expander {
  void copy(Field from, Field to) { set(full, to, get(small, from)); }
  void copy_signed(Field from, Field to) {
    set(full, to, sign_extend(get(small, from), from.width()));
  }
  void index(Field from, std::span<const uint64_t> table, std::initializer_list<Field> parts) {
    uint64_t entry = table[get(small, from)];
    for (auto part = std::rbegin(parts); part != std::rend(parts); ++part) {
      set(full, *part, entry);
      entry >>= part->width();
    }
  }

  Bits small;
  Bits full;
};

struct Compactor {
  uint64_t take(Field from) {
    set(left_over, from, 0);
    return get(full, from);
  }
  void copy(Field to, Field from) { set(small, to, take(from)); }
  void copy_signed(Field to, Field from) {
    copy(to, from);
    fits &= sign_extend(get(small, to), to.width()) == sign_extend(get(full, from), from.width());
  }
  void index(Field to, std::span<const uint64_t> table, std::initializer_list<Field> parts) {
    if (!fits) return;
    uint64_t entry = 0;
    for (const Field part : parts) entry = entry << part.width() | take(part);
    const auto found = std::find(table.begin(), table.end(), entry);
    fits = found != table.end();
    set(small, to, found - table.begin());
  }

  Bits full;
  Bits left_over = full;
  Bits small;
  bool fits = true;
};

}  // namespace

std::optional<uint64_t> compact(Bits bits) {
  Compactor compactor{bits};
  layout(compactor);
  if (!compactor.fits || compactor.left_over != Bits{}) return std::nullopt;
  set(compactor.small, kCompacted, 1);
  return compactor.small.low;
}

Bits expand(uint64_t compacted) {
  Expander expander{{compacted}};
  layout(expander);
  return expander.full;
}

}  // namespace lockstep::isa::gen
