// Where each field lies in the 128 bits of an instruction (Mesa: brw_eu_inst.h).
#pragma once

#include <array>

#include "isa/gen/codec.h"
#include "support/bits.h"

namespace lockstep::isa::gen::fields {

// None crosses bit 64.
struct Field {
  uint8_t high = 0;
  uint8_t low = 1;

  constexpr unsigned width() const { return high + 1 - low; }
  constexpr Field operator+(unsigned shift) const {
    return {static_cast<uint8_t>(high + shift), static_cast<uint8_t>(low + shift)};
  }
};

constexpr uint64_t get(const Bits& bits, Field field) {
  return extract_bits(field.low < 64 ? bits.low : bits.high, field.low % 64, field.width());
}

template <class Value>
constexpr void set(Bits& bits, Field field, Value value) {
  uint64_t& word = field.low < 64 ? bits.low : bits.high;
  word = insert_bits(word, field.low % 64, field.width(), static_cast<uint64_t>(value));
}

inline constexpr Field kOpcode{6, 0};
inline constexpr Field kCompacted{29, 29};
inline constexpr Field kBreakpoint{30, 30};
inline constexpr Field kImmediate32{127, 96};
inline constexpr Field kImmediate64{127, 64};
inline constexpr Field kJip{127, 96};
inline constexpr Field kUip{95, 64};

// What destinations and sources have in common.
struct Place {
  Field is_grf;
  Field is_immediate;
  Field type;
  Field indirect;
  Field reg;
  Field byte;
  Field half;  // In Align16, all that is left of `byte`.
  Field address_word;
  Field address_offset;
  Field address_sign;
  Field horizontal;
};

struct Source : Place {
  Field abs;
  Field negate;
  Field width;
  Field vertical;
  Field swizzle_xy;
  Field swizzle_zw;
};

// The fields that move between encodings. One that an encoding lacks has no bits.
struct Layout {
  Field align16;
  Field no_dependency_clear;
  Field no_dependency_check;
  Field dependency;
  Field channel_group;  // In fours.
  Field thread_control;
  Field predicate;
  Field invert_predicate;
  Field exec_size;
  Field function;           // The condition, or the math, sync or shared function.
  Field write_accumulator;  // In a branch, the branch control.
  Field saturate;
  Field flag;
  Field no_mask;
  Place dst;
  std::array<Source, 2> sources;
};

constexpr Field bit(uint8_t place) { return {place, place}; }

constexpr Source gen9_source(unsigned base, uint8_t file, Field type, uint8_t address_sign) {
  const auto at = [&](uint8_t high, uint8_t low) { return Field{high, low} + base; };
  return {{bit(file), bit(file + 1), type, at(15, 15), at(12, 5), at(4, 0), at(4, 4), at(12, 9),
           at(8, 0), bit(address_sign), at(17, 16)},
          at(13, 13),
          at(14, 14),
          at(20, 18),
          at(24, 21),
          at(3, 0),
          at(19, 16)};
}

constexpr Source gen12_source(unsigned base, uint8_t is_immediate, Field type, uint8_t abs) {
  const auto at = [&](uint8_t high, uint8_t low) { return Field{high, low} + base; };
  return {{at(2, 2),
           bit(is_immediate),
           type,
           at(16, 16),
           at(15, 8),
           at(7, 3),
           {},
           at(15, 12),
           at(10, 2),
           at(11, 11),
           at(1, 0)},
          bit(abs),
          bit(abs + 1),
          at(19, 17),
          at(23, 20)};
}

inline constexpr std::array kLayouts{
    Layout{.align16 = bit(8),
           .no_dependency_clear = bit(9),
           .no_dependency_check = bit(10),
           .channel_group = {13, 11},
           .thread_control = {15, 14},
           .predicate = {19, 16},
           .invert_predicate = bit(20),
           .exec_size = {23, 21},
           .function = {27, 24},
           .write_accumulator = bit(28),
           .saturate = bit(31),
           .flag = {33, 32},
           .no_mask = bit(34),
           .dst = {bit(35),
                   bit(36),
                   {40, 37},
                   bit(63),
                   {60, 53},
                   {52, 48},
                   bit(52),
                   {60, 57},
                   {56, 48},
                   bit(47),
                   {62, 61}},
           .sources = {gen9_source(64, 41, {46, 43}, 95), gen9_source(96, 89, {94, 91}, 121)}},
    Layout{.dependency = {15, 8},
           .channel_group = {21, 19},
           .thread_control = bit(32),
           .predicate = {27, 24},
           .invert_predicate = bit(28),
           .exec_size = {18, 16},
           .function = {95, 92},
           .write_accumulator = bit(33),
           .saturate = bit(34),
           .flag = {23, 22},
           .no_mask = bit(31),
           .dst = {bit(50),
                   {},
                   {39, 36},
                   bit(35),
                   {63, 56},
                   {55, 51},
                   {},
                   {63, 60},
                   {58, 50},
                   bit(59),
                   {49, 48}},
           .sources = {gen12_source(64, 46, {43, 40}, 44), gen12_source(96, 47, {91, 88}, 120)}}};

inline constexpr Field kWriteMask{51, 48};
inline constexpr unsigned kPerRowEncoding = 15;

unsigned log2_of(unsigned value, unsigned max, const char* what);
unsigned stride_encoding(unsigned stride, unsigned max, const char* what);
constexpr uint8_t stride_from(uint64_t encoding) { return encoding == 0 ? 0 : 1 << (encoding - 1); }

// These throw for what the encoding lacks.
Opcode opcode_from(uint64_t code, Encoding encoding);
unsigned type_code(Type type, Codes TypeInfo::* column, Encoding encoding);
Type type_from(uint64_t code, Codes TypeInfo::* column, Encoding encoding);
[[noreturn]] void reserved(const char* what, uint64_t code);
// Refuses a register that does not exist, and clears the subregister of one that has none.
void check_register(Operand& operand);

// The formats that only Gen12 has.
void put_dependency(Bits& bits, const Instruction& in);
void read_dependency(const Bits& bits, Instruction& out);
void put_align1_ternary(Bits& bits, const Instruction& in);
void read_align1_ternary(const Bits& bits, Instruction& out);
void put_unified_send(Bits& bits, const Instruction& in);
void read_unified_send(const Bits& bits, Instruction& out);

// Gen9's formats for three sources and for sends.
namespace ternary {

inline constexpr Field kSourceType{45, 43};
inline constexpr Field kDstType{48, 46};
inline constexpr Field kWriteMask{52, 49};
inline constexpr Field kDstDword{55, 53};
inline constexpr Field kDstReg{63, 56};
inline constexpr std::array kIsHalf{Field{36, 36}, Field{35, 35}};  // Of sources 1 and 2.

struct Source {
  Field abs;
  Field negate;
  Field replicate;
  Field swizzle;
  Field dword;
  Field reg;
  Field odd_word;
};

constexpr Source source(unsigned index) {
  const auto at = [&](uint8_t high, uint8_t low) { return Field{high, low} + (64 + 21 * index); };
  return {Field{37, 37} + 2 * index,
          Field{38, 38} + 2 * index,
          at(0, 0),
          at(8, 1),
          at(11, 9),
          at(19, 12),
          at(20, 20)};
}
inline constexpr std::array kSources{source(0), source(1), source(2)};

}  // namespace ternary

namespace send {

inline constexpr Field kEndOfThread{127, 127};
inline constexpr Field kDescriptor{126, 96};
// Bits 31:16 of the extended descriptor, four at a time from the lowest.
inline constexpr std::array kExtended{Field{67, 64}, Field{83, 80}, Field{88, 85}, Field{94, 91}};

}  // namespace send

namespace split_send {

inline constexpr Field kDstIsGrf{35, 35};
inline constexpr Field kSecondIsGrf{36, 36};
inline constexpr Field kSecondReg{51, 44};
inline constexpr Field kExtendedInA0{61, 61};
inline constexpr Field kSecondLength{67, 64};
inline constexpr Field kDescriptorInA0{77, 77};
inline constexpr Field kExtendedDword{82, 80};
inline constexpr Field kExtended{95, 80};

}  // namespace split_send

}  // namespace lockstep::isa::gen::fields
