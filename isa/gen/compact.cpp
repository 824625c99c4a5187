// The 64-bit form. Groups of fields are replaced by indices into tables that are fixed in the chip
// (Mesa: brw_eu_compact.c). One description of each layout serves both directions.

#include <algorithm>
#include <initializer_list>

#include "isa/gen/codec.h"
#include "isa/gen/fields.h"

namespace lockstep::isa::gen {
namespace {

using namespace fields;

constexpr const Layout& kGen9 = kLayouts[kGen9Encoding];
constexpr const Layout& kGen12 = kLayouts[kGen12Encoding];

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
  mover.copy({31, 31}, kGen9.saturate);
  constexpr std::array kReplicate{Field{28, 28}, Field{32, 32}, Field{33, 33}};
  for (unsigned i = 0; i < 3; ++i) {
    const ternary::Source& source = ternary::kSources[i];
    mover.copy(kReplicate[i], source.replicate);
    mover.copy(Field{36, 34} + 3 * i, source.dword);
    mover.copy(Field{49, 43} + 7 * i, Field{6, 0} + source.reg.low);
  }
}

bool has_immediate(const Bits& bits, const Layout& at) {
  return get(bits, at.sources[0].is_immediate) != 0 || get(bits, at.sources[1].is_immediate) != 0;
}

template <class Mover>
void ordinary_layout(Mover& mover) {
  mover.index({17, 13}, kDataTypes, {{63, 61}, {94, 89}, {46, 35}});
  mover.index({12, 8}, kControls, {{33, 31}, {23, 12}, {10, 9}, {34, 34}, {8, 8}});
  mover.index({34, 30}, kRegions, {{88, 77}});
  mover.copy({7, 7}, kBreakpoint);
  mover.copy({23, 23}, kGen9.write_accumulator);
  mover.copy({27, 24}, kGen9.function);
  mover.copy({47, 40}, kGen9.dst.reg);
  mover.copy({55, 48}, kGen9.sources[0].reg);
  if (has_immediate(mover.full, kGen9)) {
    mover.index({22, 18}, kSubregisters, {{68, 64}, {52, 48}});
    mover.copy({63, 56}, {103, 96});
    mover.copy_signed({39, 35}, {127, 104});
  } else {
    mover.index({22, 18}, kSubregisters, {{100, 96}, {68, 64}, {52, 48}});
    mover.index({39, 35}, kRegions, {{120, 109}});
    mover.copy({63, 56}, kGen9.sources[1].reg);
  }
}

namespace gen12 {

constexpr std::array<uint64_t, 32> kControls{
    0x4,     0x3,     0x2000,  0x2004,  0x2003,  0x80004, 0x24,    0xa0004,
    0x0,     0x10004, 0x13,    0x60004, 0x20004, 0x22004, 0x40004, 0x104,
    0xa0003, 0x184,   0x2001,  0x144,   0x1c4,   0x82004, 0x23,    0x33,
    0xa2004, 0x80003, 0x22000, 0x10003, 0xa0084, 0x20003, 0x8003,  0x2024};
constexpr std::array<uint64_t, 32> kDataTypes{
    0xd6954, 0x6954,  0x2b54,  0x56d54, 0xd4954, 0xd2954, 0x54d54, 0x800,
    0xd0954, 0x2eccc, 0xb68cc, 0x52d54, 0x96844, 0x50d54, 0x36ccc, 0x16c44,
    0x7154,  0x2cccc, 0x822,   0x2844,  0x26c2a, 0xec22,  0x97044, 0x694c,
    0x8c8cc, 0x6854,  0x2ec4c, 0x2822,  0x6834,  0x6814,  0x68d4,  0x2954};
constexpr std::array<uint64_t, 32> kSubregisters{
    0x0,   0x4000, 0x1000, 0x3000, 0x80,  0x2000, 0x5000, 0x8,  0x100, 0x6000, 0x7000,
    0x200, 0x4,    0x300,  0x280,  0x180, 0x380,  0x1c,   0x10, 0xc,   0x18,   0x14,
    0x2,   0x140,  0x40,   0x84,   0x5c,  0x42,   0x18c,  0x20, 0x60,  0x6300};
constexpr std::array<uint64_t, 16> kFirstRegions{0x464, 0x0,   0x466, 0x465, 0x2,   0x200,
                                                 0x240, 0x340, 0x224, 0x300, 0x226, 0x344,
                                                 0x467, 0x100, 0x1,   0xf10};
constexpr std::array<uint64_t, 16> kSecondRegions{0x119, 0x0,   0x919, 0x800, 0x519, 0x8d0,
                                                  0x80,  0x89,  0x889, 0xd0,  0xd1,  0xc0,
                                                  0xd19, 0x400, 0xc00, 0x8d1};
constexpr std::array<uint64_t, 32> kTernaryControls{
    0x4a540004, 0x4a540003, 0x48540003, 0x4a542003, 0x48542003, 0x48540013, 0x4a540013, 0x48542013,
    0x4a542013, 0x4a542004, 0x48540004, 0x4a550004, 0x4a540024, 0x48542004, 0x4a542000, 0x4a550003,
    0x48542033, 0x48542023, 0x4a542033, 0x4a542023, 0x48540023, 0x48540033, 0x4a540023, 0x4a540033,
    0x48550004, 0x4a552004, 0x4a542024, 0x4a442000, 0x48540024, 0x4a550024, 0x4a542002, 0x48550003};
constexpr std::array<uint64_t, 32> kTernarySources{
    0x12c300, 0x12c242, 0x16c343, 0x12c343, 0x160143, 0x16c34b, 0x14c343, 0x10c300,
    0x16c300, 0x16cb43, 0x16e343, 0x160100, 0x10c343, 0x12e300, 0x12e343, 0x12c34b,
    0x120143, 0x12c308, 0x120100, 0x16e300, 0x12cb00, 0x14c300, 0x12cb43, 0x16cb4b,
    0x14c34b, 0x16e34b, 0x162143, 0x160943, 0x16c308, 0x16cb00, 0x120943, 0x14cb43};
constexpr std::array<uint64_t, 32> kTernarySubregisters{
    0x0,     0x20000, 0x180,   0xa0000, 0x80380, 0x60000, 0x40000, 0x2000,
    0x1000,  0xc0000, 0x80000, 0xe0000, 0x6000,  0x80,    0x4000,  0x3000,
    0x5000,  0x7000,  0x100,   0x200,   0x300,   0x280,   0x380,   0xc0380,
    0x20100, 0x20180, 0x40180, 0x80300, 0x80280, 0x60080, 0xa0380, 0x40080};

template <class Mover>
void ternary_layout(Mover& mover) {
  mover.index({28, 24}, kTernaryControls,
              {{95, 92}, {90, 88}, {82, 80}, bit(50), bit(48), {42, 36}, {34, 31}, {28, 16}});
  mover.index({34, 30}, kTernarySources,
              {{114, 112}, {98, 96}, bit(91), {87, 83}, {66, 64}, {47, 43}, bit(35)});
  mover.index({39, 35}, kTernarySubregisters, {{119, 115}, {103, 99}, {71, 67}, {55, 51}});
  mover.copy({47, 40}, {79, 72});
  mover.copy({55, 48}, {127, 120});
  mover.copy({63, 56}, {111, 104});
}

// Twelve bits are kept: the top ones of a float, and the bottom ones of an integer.
template <class Mover>
void immediate_layout(Mover& mover) {
  constexpr Field kKept{63, 52};
  const Source& source = kGen12.sources[get(mover.full, kGen12.sources[1].is_immediate)];
  const Type type =
      type_from(get(mover.full, source.type), &TypeInfo::in_immediate, kGen12Encoding);
  const bool is_word = size_of(type) == 2 && !is_vector(type);
  const uint8_t top = is_word ? 111 : 127;
  if (type == Type::kF || type == Type::kHF) {
    mover.copy(kKept, {top, static_cast<uint8_t>(top - 11)});
  } else if (type == Type::kD || type == Type::kW) {
    mover.copy_signed(kKept, {top, 96});
  } else {
    mover.copy(kKept, {107, 96});
  }
  if (is_word) mover.repeat({111, 96}, {127, 112});
}

template <class Mover>
void ordinary_layout(Mover& mover) {
  // The second source's file lies among an immediate's bits.
  mover.index({34, 30}, kDataTypes,
              {has_immediate(mover.full, kGen12) ? Field{} : bit(98),
               {91, 88},
               bit(66),
               {50, 46},
               {43, 35}});
  mover.index({28, 24}, kControls, {{95, 92}, {34, 31}, {28, 16}});
  mover.index({51, 48}, kFirstRegions, {{87, 80}, {65, 64}, {45, 44}});
  mover.copy({47, 40}, kGen12.sources[0].reg);
  if (has_immediate(mover.full, kGen12)) {
    mover.index({39, 35}, kSubregisters, {{71, 67}, {55, 51}});
    return immediate_layout(mover);
  }
  mover.index({39, 35}, kSubregisters, {{103, 99}, {71, 67}, {55, 51}});
  mover.index({55, 52}, kSecondRegions, {{121, 112}, {97, 96}});
  mover.copy({63, 56}, kGen12.sources[1].reg);
}

}  // namespace gen12

template <class Mover>
void layout(Mover& mover, Encoding encoding) {
  mover.copy(kOpcode, kOpcode);
  const Form form = info(opcode_from(get(mover.full, kOpcode), encoding)).form;
  if (encoding == kGen9Encoding) {
    if (form == Form::kBare) return mover.copy(bit(7), kBreakpoint);
    return form == Form::kTernary ? ternary_layout(mover) : ordinary_layout(mover);
  }
  mover.copy(bit(7), kBreakpoint);
  mover.copy(kGen12.dependency, kGen12.dependency);
  if (form == Form::kBare) return;
  mover.copy({23, 16}, kGen12.dst.reg);
  form == Form::kTernary ? gen12::ternary_layout(mover) : gen12::ordinary_layout(mover);
}

struct Expander {
  void copy(Field from, Field to) { set(full, to, get(small, from)); }
  void copy_signed(Field from, Field to) {
    set(full, to, sign_extend(get(small, from), from.width()));
  }
  void repeat(Field first, Field again) { set(full, again, get(full, first)); }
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
  void repeat(Field first, Field again) { fits &= take(again) == get(full, first); }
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

std::optional<uint64_t> compact(Bits bits, const Model& model) {
  Compactor compactor{bits};
  layout(compactor, model.encoding);
  if (!compactor.fits || compactor.left_over != Bits{}) return std::nullopt;
  set(compactor.small, kCompacted, 1);
  return compactor.small.low;
}

Bits expand(uint64_t compacted, const Model& model) {
  Expander expander{{compacted}};
  layout(expander, model.encoding);
  return expander.full;
}

}  // namespace lockstep::isa::gen
