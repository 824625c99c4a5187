// The generator's own model of GLSL: every expression is its text together with its meaning, so
// each program comes with its right answer. Nothing here is shared with the compiler.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <vector>

namespace lockstep::harness::fuzz {

// Every program runs this many invocations, side by side.
inline constexpr unsigned kInvocations = 128;
using Lanes = std::bitset<kInvocations>;

struct Type {
  enum class Kind : uint8_t { kUint, kInt, kFloat, kBool };

  Kind kind = Kind::kUint;
  unsigned bits = 32;
  unsigned count = 1;

  bool operator==(const Type&) const = default;
  bool is_integer() const { return kind == Kind::kUint || kind == Kind::kInt; }
  Type with_count(unsigned components) const { return {kind, bits, components}; }
  std::string name() const;
  // Wraps an integer into the type's range. Only a 64-bit unsigned one then looks negative.
  int64_t wrap(uint64_t value) const;
  bool less(int64_t a, int64_t b) const;

  // Floats hold only whole numbers, which no rounding or fusing can change. These are the largest
  // sizes of any float expression, and of a variable.
  int64_t exact_limit() const { return bits == 16 ? 2048 : 1 << 23; }
  int64_t variable_limit() const { return bits == 16 ? 15 : 255; }
};

inline constexpr Type kUint{};
inline constexpr Type kUvec4{Type::Kind::kUint, 32, 4};
inline constexpr Type kBool{Type::Kind::kBool, 1, 1};

// By component, then by invocation.
using Component = std::array<int64_t, kInvocations>;
using Value = std::vector<Component>;

struct Machine {
  // Variables, arrays and memory. An array's elements are its components.
  std::vector<Value> storage;
  Lanes active;
  Lanes broken;     // Out of the innermost loop or switch.
  Lanes continued;  // To the innermost loop's next round.
  Lanes discarded;
  Lanes returned;
};

struct Expression {
  Type type;
  std::string text;
  std::function<Value(const Machine&)> evaluate;
  int64_t size = 0;  // Of a float: no result is larger.
};

struct Statement {
  std::string text;  // Whole lines.
  std::function<void(Machine&)> execute;
};

// Uses nothing that the standard leaves to the library, so a seed means the same everywhere.
// Callers must not draw twice among one call's arguments, whose order is open too.
class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  uint64_t bits() { return engine_(); }
  unsigned below(size_t limit) { return bits() % limit; }
  unsigned between(unsigned low, unsigned high) { return low + below(high - low + 1); }
  bool percent(unsigned chance) { return below(100) < chance; }
  template <class List>
  auto pick(const List& list) {
    return list[below(std::size(list))];
  }

 private:
  std::mt19937_64 engine_;
};

Expression literal(Type type, int64_t value);
Expression stored(Type type, std::string name, size_t slot);

// Applies a function to each component. An operand of one component stands for all.
using Function = int64_t (*)(Type operands, int64_t a, int64_t b, int64_t c);
Expression apply(Type type, std::string text, std::vector<Expression> operands, Function function);

Expression convert(Type type, Expression from);
Expression swizzle(Expression from, const std::vector<unsigned>& components);
Expression construct(Type type, std::vector<Expression> parts);
// Keeps an unsigned integer below a power of two, in a form that the reducer leaves alone.
Expression masked(Expression from, unsigned limit);

}  // namespace lockstep::harness::fuzz
