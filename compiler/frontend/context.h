// The state of one translation: what each SPIR-V id stands for, and the IR built so far.
#pragma once

#include <functional>
#include <memory_resource>

#include "compiler/frontend/module.h"
#include "compiler/frontend/translate.h"
#include "compiler/frontend/types.h"
#include "compiler/ir/builder.h"

namespace lockstep::compiler::frontend {

using ir::Value;
using IrOp = ir::Op;

// The scalars of a value, flattened. Matrices go column by column.
template <class T>
class ScalarView {
 public:
  ScalarView() = default;
  ScalarView(T* values, uint32_t size) : values_(values), size_(size) {}
  template <class U>
  ScalarView(ScalarView<U> other) : ScalarView(other.begin(), other.size()) {}

  uint32_t size() const { return size_; }
  T* begin() const { return values_; }
  T* end() const { return values_ + size_; }
  T& operator[](uint32_t index) const { return *slice(index, 1).values_; }
  ScalarView slice(uint64_t first, uint32_t count) const {
    if (first + count > size_) invalid("an operand has too few components");
    return {values_ + first, count};
  }

 private:
  T* values_ = nullptr;
  uint32_t size_ = 0;
};
using Data = ScalarView<const Value>;
using NewData = ScalarView<Value>;

// A vector is a matrix of one column, or on the left of a product one of one row.
struct Matrix {
  Data values;
  uint32_t rows;

  uint32_t columns() const { return values.size() / rows; }
  Value at(uint32_t row, uint32_t column) const { return values[column * rows + row]; }
};

struct MatrixProduct {
  const Value* result = nullptr;
  Matrix left;
  Matrix right;
};

struct DescriptorRef {
  uint32_t set = 0;
  uint32_t binding = 0;
  Value index;
};

// A storage buffer that a variable pointer may point into.
struct PointerTarget {
  uint32_t set = 0;
  uint32_t binding = 0;
  bool is_array = false;

  bool operator==(const PointerTarget&) const = default;
};

// An image, a sampler or both.
struct Handle {
  DescriptorRef image;
  DescriptorRef sampler;
  uint8_t access = 0;
};

struct Pointer {
  enum class Space : uint8_t {
    // Counted in scalars.
    kVariables,
    kPatchOutputs,  // A control shader's, which its invocations share.
    kInputs,
    // Counted in bytes.
    kPrivate,
    kShared,
    kPush,
    kUniform,
    kBuffer,
    kGlobal,
    kOpaque,
    kTexel,
  };

  const Type* type = nullptr;  // Of what it points to.
  Space space = Space::kVariables;
  bool explicit_layout = false;
  bool selects_descriptor = false;  // Array indices still choose among descriptors.
  bool selects_vertex = false;      // The next index chooses among a primitive's vertices.
  Value vertex;
  bool row_major = false;
  uint8_t access = 0;
  uint32_t matrix_stride = 0;
  uint32_t component_stride = 0;  // In a column of a row-major matrix; otherwise 0.
  uint32_t object = 0;            // The private array, or the OpImageTexelPointer.
  DescriptorRef descriptor;
  // Of a variable pointer into a storage buffer, whose binding is known only at run time: its place
  // in Context::pointer_targets, counted from 1.
  Value target;
  bool in_descriptor_array = false;
  uint32_t element_stride = 0;  // Of the array that was entered last.

  // The place is `offset`, plus `dynamic` if there is one: a multiple of `step`, up to `reach`.
  uint64_t offset = 0;
  Value dynamic;
  uint32_t step = 0;
  uint64_t reach = 0;
};

// One scalar of an input or output variable.
struct InterfaceScalar {
  const Type* type = nullptr;
  std::optional<spv::BuiltIn> built_in;
  uint32_t index = 0;  // Within the built-in.
  ir::Slot slot;
  bool flat = false;
  ir::Barycentric barycentric;
  // Of an output.
  ir::Variable variable;
  std::optional<isa::Capture> capture;  // Without its word.
};

class Context {
 public:
  Context(const Module& module, const EntryPoint& entry, ir::Shader& shader,
          std::span<const Specialization> specialization);

  const Module& module;
  const EntryPoint& entry;
  const std::span<const Specialization> specialization;
  ir::ShaderInfo& info;
  ir::Builder b;

  TranslateOptions options;
  bool all_precise = false;
  bool is_narrow = false;               // The instruction being translated computes in 16 bits.
  std::vector<MatrixProduct> products;  // The last few that may be regrouped.
  bool non_uniform_indexing = false;
  uint32_t loop_depth = 0;
  std::vector<PointerTarget> pointer_targets;
  std::vector<InterfaceScalar> inputs;
  std::vector<InterfaceScalar> outputs;
  bool has_feedback = false;
  std::vector<bool> written;               // By IR variable.
  std::vector<uint32_t> private_array_of;  // By id; see variables.cpp.

  // Counts work towards kMaxInlinedSize.
  void charge(uint64_t amount) {
    work_ += amount;
    if (work_ > kMaxInlinedSize || b.shader().size() > kMaxInlinedSize) too_large();
  }

  template <class T>
  T* allocate(size_t count = 1) {
    charge(count);
    T* objects = static_cast<T*>(arena_.allocate(count * sizeof(T), alignof(T)));
    std::uninitialized_default_construct_n(objects, count);
    return objects;
  }
  NewData new_data(uint32_t size) { return {allocate<Value>(size), size}; }

  // The scalars `make(0)` to `make(size - 1)`.
  template <class Make>
  Data generate(uint32_t size, Make make) {
    const NewData values = new_data(size);
    for (uint32_t i = 0; i < size; ++i) values.begin()[i] = make(i);
    return values;
  }
  // One scalar `make(scalar type)` for each of the type's.
  template <class Make>
  Data generate_for(const Type& type, Make make) {
    const NewData values = new_data(type.scalars);
    Value* next = values.begin();
    for_each_scalar(type, [&](const Type& scalar) { *next++ = make(scalar); });
    return values;
  }
  Data single(Value value) {
    return generate(1, [&](uint32_t) { return value; });
  }
  Data join(Data first, Data second);

  bool is_defined(SpirvId id) const { return id < ids_.size() && ids_[id].kind != Kind::kNothing; }
  bool is_data(SpirvId id) const { return is_defined(id) && ids_[id].kind == Kind::kData; }
  bool is_handle(SpirvId id) const { return is_defined(id) && ids_[id].kind == Kind::kHandle; }

  const Type& type(SpirvId id) const {
    if (!is_defined(id) || ids_[id].kind != Kind::kType) wrong_kind(id, "a type");
    return *ids_[id].type;
  }
  // The width of a result that must be a number or a vector of them.
  unsigned number_bits(Instruction in) const;
  const Type& type_of(SpirvId id) { return *meaning(id).type; }
  // A pointer gives its form as a value; see variable_pointers.cpp.
  Data data(SpirvId id) { return is_data(id) && !is_narrow ? ids_[id].data : converted_data(id); }
  Value scalar(SpirvId id) { return data(id)[0]; }
  Value condition(SpirvId id);
  uint64_t constant(SpirvId id);
  Pointer pointer(SpirvId id);
  const Handle& handle(SpirvId id);

  // These define the result of `in`.
  void define(Instruction in, Data data);
  void define(Instruction in, Value value) { define(in, single(value)); }
  void define(Instruction in, const Pointer& pointer);
  void define(Instruction in, const Handle& handle);
  void define_as(Instruction in, SpirvId same);
  void define_type(const Type& type);

  // Defines a vector or scalar result, component by component.
  template <class Make>
  void define_each(Instruction in, Make make) {
    define(in, generate(type(in[1]).scalars, make));
  }

  // Consecutive IR variables that hold a value of the type. Returns the first one's index.
  uint32_t new_variables(const Type& type);
  Data load_variables(uint32_t first, const Type& type);
  void store_variables(uint32_t first, const Type& type, Data data);
  void store_variable(uint32_t index, Value value);

  Value descriptor(const DescriptorRef& ref, ir::DescriptorUse use);

 private:
  enum class Kind : uint8_t { kNothing, kType, kData, kPointer, kHandle };

  struct Meaning {
    Kind kind = Kind::kNothing;
    const Type* type = nullptr;
    Data data;
    const void* object = nullptr;  // The Pointer or Handle.
  };

  const Meaning& meaning(SpirvId id);
  Meaning& result_of(Instruction in);
  Data converted_data(SpirvId id);
  [[noreturn]] static void wrong_kind(SpirvId id, const char* expected);
  [[noreturn]] static void too_large();

  std::pmr::monotonic_buffer_resource arena_;
  std::vector<Meaning> ids_;
  uint64_t work_ = 0;
};

// Translates the entry point.
void translate_entry_point(Context& c);

// Each of these translates one family of instructions, and returns false for any other.
bool translate_type(Context& c, Instruction in);
bool translate_memory(Context& c, Instruction in);
bool translate_composite(Context& c, Instruction in);
bool translate_arithmetic(Context& c, Instruction in);
bool translate_image(Context& c, Instruction in);
bool translate_synchronization(Context& c, Instruction in);
bool translate_subgroup(Context& c, Instruction in);
bool translate_emission(Context& c, Instruction in);
void translate_glsl_std(Context& c, Instruction in);

// control_flow.cpp
void inline_entry_function(Context& c);

// variables.cpp
void declare_variable(Context& c, Instruction in);
void zero_shared_memory(Context& c, uint32_t bytes);
uint8_t decorated_access(const Module& module, SpirvId id, uint32_t member = Module::kNoMember);

// memory.cpp
const Type& pointee(Context& c, const Type& pointer_type);
Value offset_of(Context& c, const Pointer& pointer);
Data load(Context& c, const Pointer& pointer);
void store(Context& c, const Pointer& pointer, Data data);
Value atomic(Context& c, const Pointer& pointer, ir::AtomicOp op, ir::Values data);
// Reads what a pointer into variables or inputs selects; `read` takes a scalar's index.
Data select_scalars(Context& c, const Pointer& pointer, const std::function<Value(uint32_t)>& read);

// variable_pointers.cpp
Pointer pointer_from_value(Context& c, const Type& pointer_type, Value value);
Value pointer_as_value(Context& c, const Pointer& pointer);
// Builds `use` for the buffer that a pointer names; of a variable pointer, once for each buffer
// that it may name. `use` takes a descriptor, and gives the first of `count` results of that many
// `bits`.
Data with_buffer(Context& c, const Pointer& pointer, unsigned bits, unsigned count,
                 const std::function<Value(Value)>& use);
bool is_block(const Context& c, const Type& type);

// interface.cpp
// Whether the variable is an array with an element for each vertex. Its scalars are then one's.
bool is_per_vertex(Context& c, Instruction variable);
void append_interface_scalars(Context& c, Instruction variable, std::vector<InterfaceScalar>& out);
bool is_interpolated(const Context& c, const InterfaceScalar& input);
Value read_input(Context& c, const InterfaceScalar& input, Value barycentric = {});
// Of what a pointer into inputs, or into a control shader's outputs, leads to.
Value read_scalar(Context& c, const Pointer& pointer, uint32_t index);
ir::Slot slot_of(const InterfaceScalar& scalar);
IrOp width_conversion(const Type& type);

// outputs.cpp
void write_patch_output(Context& c, const Pointer& pointer, uint32_t index, Value value);
void finish_outputs(Context& c);

// arithmetic.cpp
Value multiply_add(ir::Builder& b, Value x, Value y, Value addend);
// Negation and abs only touch the sign, but must flush their result under DenormFlushToZero.
Value flush_if_asked(ir::Builder& b, Value x);
Value dot(ir::Builder& b, Data x, Data y);
Data bitcast(Context& c, Data data, unsigned bits);

// relaxed.cpp
bool computes_narrowly(const Context& c, Instruction in);
Data narrow(Context& c, const Type& type, Data data);
Data widen(Context& c, const Type& type, Data data);

// images.cpp
Value image_atomic(Context& c, const Pointer& texel, ir::AtomicOp op, ir::Values data);

// subgroups.cpp
Value subgroup_mask(ir::Builder& b, spv::BuiltIn mask, uint32_t word);

}  // namespace lockstep::compiler::frontend
