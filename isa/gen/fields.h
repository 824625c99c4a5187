// Where each field lies in the 128 bits of an instruction (Mesa: brw_eu_inst.h).
#pragma once

#include <array>

#include "isa/gen/codec.h"
#include "support/bits.h"

namespace lockstep::isa::gen::fields {

// None crosses bit 64.
struct Field {
  uint8_t high;
  uint8_t low;

  constexpr unsigned width() const { return high - low + 1; }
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
inline constexpr Field kAlign16{8, 8};
inline constexpr Field kNoDependencyClear{9, 9};
inline constexpr Field kNoDependencyCheck{10, 10};
inline constexpr Field kChannelGroup{13, 11};  // In fours.
inline constexpr Field kThreadControl{15, 14};
inline constexpr Field kPredicate{19, 16};
inline constexpr Field kInvertPredicate{20, 20};
inline constexpr Field kExecSize{23, 21};
inline constexpr Field kFunction{27, 24};  // The condition, math function or shared function.
inline constexpr Field kWriteAccumulator{28, 28};  // In a branch, the branch control.
inline constexpr Field kCompacted{29, 29};
inline constexpr Field kBreakpoint{30, 30};
inline constexpr Field kSaturate{31, 31};
inline constexpr Field kFlag{33, 32};
inline constexpr Field kNoMask{34, 34};

inline constexpr Field kImmediate32{127, 96};
inline constexpr Field kImmediate64{127, 64};
inline constexpr Field kJip{127, 96};
inline constexpr Field kUip{95, 64};

// What destinations and sources have in common.
struct Place {
  Field file;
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

inline constexpr Place kDst{{36, 35}, {40, 37}, {63, 63}, {60, 53}, {52, 48},
                            {52, 52}, {60, 57}, {56, 48}, {47, 47}, {62, 61}};
inline constexpr Field kWriteMask{51, 48};

struct Source : Place {
  Field abs;
  Field negate;
  Field width;
  Field vertical;
  Field swizzle_xy;
  Field swizzle_zw;
};

constexpr Source source_at(unsigned base, Field file, Field type, Field address_sign) {
  const auto at = [&](uint8_t high, uint8_t low) { return Field{high, low} + base; };
  return {{file, type, at(15, 15), at(12, 5), at(4, 0), at(4, 4), at(12, 9), at(8, 0), address_sign,
           at(17, 16)},
          at(13, 13),
          at(14, 14),
          at(20, 18),
          at(24, 21),
          at(3, 0),
          at(19, 16)};
}

inline constexpr std::array kSources{source_at(64, {42, 41}, {46, 43}, {95, 95}),
                                     source_at(96, {90, 89}, {94, 91}, {121, 121})};
inline constexpr unsigned kPerRowEncoding = 15;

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
