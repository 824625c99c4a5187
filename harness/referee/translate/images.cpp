#include "harness/referee/translate/images.h"

#include "harness/referee/arithmetic/integers.h"
#include "support/error.h"

namespace lockstep::harness::referee {
namespace {

using enum spv::Op;
using emu::lanes::ImageAccess;
using emu::lanes::ImageOp;
using emu::lanes::Input;
using Extra = spv::ImageOperandsShift;

// Without the layer. A cube is sampled by three, and its texels are addressed by three as well.
unsigned axes_of(const spirv::Type& image) {
  if (image.dim == spv::Dim::Dim1D || image.dim == spv::Dim::Buffer) return 1;
  return image.dim == spv::Dim::Dim3D || image.dim == spv::Dim::Cube ? 3 : 2;
}

// No image is sparse, so these are the plain instructions with a code beside the texel.
spv::Op without_residency(spv::Op op) {
  if (op == OpImageSparseRead) return OpImageRead;
  if (op < OpImageSparseSampleImplicitLod || op > OpImageSparseDrefGather) return op;
  return spv::Op(unsigned(op) - unsigned(OpImageSparseSampleImplicitLod) +
                 unsigned(OpImageSampleImplicitLod));
}

}  // namespace

const Scalars* Images::Extras::find(Extra which) const {
  const auto found = operands.find(which);
  return found == operands.end() ? nullptr : &found->second;
}

Images::Extras Images::read_extras(const spirv::Instruction& in, size_t first,
                                   const Lookup& item_of) {
  Extras extras{first < in.operands.size() ? in[first++] : 0};
  for_each_bit(extras.mask, [&](unsigned bit) {
    auto which = static_cast<Extra>(bit);
    if (which > Extra::MakeTexelVisible && which != Extra::Offsets) return;
    if (which == Extra::ConstOffset) which = Extra::Offset;
    if (which == Extra::ConstOffsets) which = Extra::Offsets;
    for (int i = 0; i < (which == Extra::Grad ? 2 : 1); ++i)
      std::ranges::copy(item_of(in[first++]).parts, std::back_inserter(extras.operands[which]));
  });
  return extras;
}

const spirv::Type& Images::image_type(const Item& image) const {
  const spirv::Type& type = module_.type(image.type);
  return type.op == OpTypeImage ? type : module_.type(type.element);
}

ImageAccess Images::access_to(ImageOp op, const Item& image) {
  handles_.check_uniform(image);
  const auto pick = [](const Descriptor& descriptor) {
    if (descriptor.buffer.format) return emu::lanes::Texels(descriptor.buffer);
    return emu::lanes::Texels(descriptor.image ? *descriptor.image : isa::ImageView());
  };
  return {.op = op,
          .image = handles_.resource<emu::lanes::Texels>(Handles::of(image), pick),
          .coherent = image.is_coherent};
}

Site Images::site_of(const Item& image, Use use, const Extras& extras) const {
  const bool is_shared = (extras.mask >> static_cast<unsigned>(Extra::NonPrivateTexel) & 1) != 0;
  return {.storage = Storage::kImage,
          .use = use,
          .is_coherent = image.is_coherent || is_shared,
          .name = image.quoted_name()};
}

Scalars Images::results(uint32_t type, const std::array<Value, 4>& words, Value mark,
                        const Sampler* sampler) {
  Scalars values = zeros_of(e_, module_, type);
  const size_t first = module_.type(type).members.empty() ? 0 : 1;
  for (size_t i = first; i < values.size(); ++i) {
    const Scalar word{.word = {words.at(i - first)}, .mark = mark};
    if (values[i].bits == 64 && i - first < 2) {
      // Its one channel is stored as two.
      if (i == first) values[i] = {.bits = 64, .word = {words[0], words[1]}, .mark = mark};
      continue;
    }
    if (!values[i].is_float) {
      values[i] = resize(e_, word, values[i].bits, false);
      continue;
    }
    Float texel = to_float(e_, word);
    if (sampler != nullptr) texel = sampler->bound(texel);
    values[i] = values[i].bits == 16 ? to_half(texel) : to_scalar(texel, 32);
  }
  return values;
}

Scalars Images::sample(const spirv::Instruction& in, spv::Op op, const Lookup& item_of) {
  const Item image = item_of(in[0]);
  const spirv::Type& type = image_type(image);
  const bool gathers = op == OpImageGather || op == OpImageDrefGather;
  const bool samples = op <= OpImageSampleProjDrefExplicitLod;
  // The eight that sample have a bit each for an explicit level, a reference and a projection.
  const unsigned form = samples ? unsigned(op) - unsigned(OpImageSampleImplicitLod) : 0;
  const bool compares = (form & 2) != 0 || op == OpImageDrefGather;
  const Extras extras = read_extras(in, compares || gathers ? 3 : 2, item_of);
  const auto optional = [&](Extra which) {
    const Scalars* operand = extras.find(which);
    return operand != nullptr ? std::optional(to_float(e_, operand->at(0))) : std::nullopt;
  };

  const unsigned axes = axes_of(type);
  Sampling s{.coordinates = to_floats(e_, item_of(in[1]).parts),
             .bias = optional(Extra::Bias),
             .lod = optional(Extra::Lod),
             .min_lod = optional(Extra::MinLod),
             .is_implicit = !gathers && (form & 1) == 0,
             .is_cube = type.dim == spv::Dim::Cube};
  if (compares) s.reference = to_float(e_, item_of(in[2]).parts.at(0));
  if (type.arrayed && op != OpImageQueryLod) s.layer = s.coordinates.at(axes);
  if ((form & 4) != 0) {
    for (unsigned axis = 0; axis < axes; ++axis)
      s.coordinates[axis] = s.coordinates[axis] / s.coordinates.at(axes);
    if (compares) s.reference = *s.reference / s.coordinates[axes];
  }
  s.coordinates.resize(axes);
  if (const Scalars* both = extras.find(Extra::Grad))
    s.gradients = {to_floats(e_, std::span(*both).first(axes)),
                   to_floats(e_, std::span(*both).last(axes))};

  ImageAccess access = access_to(gathers   ? ImageOp::kGather
                                 : samples ? ImageOp::kSample
                                           : ImageOp::kQueryLod,
                                 image);
  const Pair sampler_handle = Handles::of(image, spirv::kHandleScalars);
  if (sampler_handle.high != Handles::of(image).high)
    handles_.check_uniform(image, spirv::kHandleScalars);
  access.sampler = handles_.resource<isa::Sampler>(
      sampler_handle, [](const Descriptor& descriptor) { return descriptor.sampler; });
  if (op == OpImageGather) access.gather_component = module_.constant_word(in[2]);
  Sampler sampler(e_, quads_, handles_.traits(Handles::of(image)),
                  handles_.traits(sampler_handle)[kSamplerFlags]);
  Value mark = sampler.fill(s, access);
  for (const Scalar& part : image.parts) mark = e_.merge(mark, part.mark);

  const auto set_offsets = [&](std::span<const Scalar> offsets) {
    for (size_t axis = 0; const Scalar& offset : offsets) {
      access.offsets.at(axis++) = resize(e_, offset, 32, true).word.low;
      mark = e_.merge(mark, offset.mark);
    }
  };
  if (const Scalars* offsets = extras.find(Extra::Offset)) set_offsets(*offsets);
  std::array words = e_.b.image(access, e_.b.active());
  if (const Scalars* offsets = extras.find(Extra::Offsets)) {
    // Each component is the first texel of a gather of its own.
    for (size_t i = 0; i < words.size(); ++i) {
      set_offsets(std::span(*offsets).subspan(2 * i, 2));
      words[i] = e_.b.image(access, e_.b.active())[3];
    }
  }
  return results(in.type, words, mark, &sampler);
}

Images::Texel Images::find_texel(ImageOp op, const Item& image, Scalars coordinates,
                                 const Extras& extras) {
  const spirv::Type& type = image_type(image);
  Texel texel{access_to(op, image),
              {.kind = Location::Kind::kTexel, .base = Handles::of(image), .bytes = 1}};
  const auto word = [&](const Scalar& operand) {
    texel.mark = e_.merge(texel.mark, operand.mark);
    return resize(e_, operand, 32, true).word.low;
  };
  word(image.parts[kElement]);
  const unsigned axes = axes_of(type);
  coordinates.resize(axes + (type.arrayed && axes < 3 ? 1 : 0));
  std::array<Value, 4>& at = texel.access.coordinates;
  std::ranges::transform(coordinates, at.begin(), word);
  if (const Scalars* offsets = extras.find(Extra::Offset)) {
    for (size_t axis = 0; axis < offsets->size(); ++axis)
      at.at(axis) = e_.op(Op::kAdd, at[axis], word((*offsets)[axis]));
  }
  if (type.dim == spv::Dim::SubpassData)
    at = {e_.b.input(Input::kPixelX), e_.b.input(Input::kPixelY), e_.b.input(Input::kLayer)};
  if (const Scalars* lod = extras.find(Extra::Lod)) texel.access.lod = word(lod->at(0));
  if (const Scalars* sample = extras.find(Extra::Sample)) texel.access.sample = word(sample->at(0));
  texel.location.offset = {at[0], axes == 1 ? Value() : at[1], at[axes == 1 ? 1 : 2],
                           texel.access.sample};
  return texel;
}

Mask Images::is_outside(const Item& image, const Texel& texel) {
  const spirv::Type& type = image_type(image);
  if (!e_.bounds_errors() || type.dim == spv::Dim::SubpassData) return e_.b.none();
  std::array size =
      e_.b.image({.op = ImageOp::kQuerySize, .image = texel.access.image, .lod = texel.access.lod},
                 e_.b.active());
  if (type.dim == spv::Dim::Cube) size[2] = e_.op(Op::kMul, size[2], 6);
  if (texel.access.sample)
    size[3] =
        e_.b.image({.op = ImageOp::kQuerySamples, .image = texel.access.image}, e_.b.active())[0];
  Mask outside = e_.b.none();
  for (size_t i = 0; i < size.size(); ++i) {
    if (const Value at = texel.location.offset[i])
      outside = e_.b.either(outside, e_.compare(Compare::kLeU, size[i], at));
  }
  return outside;
}

Scalars Images::fetch(const spirv::Instruction& in, const Lookup& item_of) {
  const Item image = item_of(in[0]);
  const Extras extras = read_extras(in, 2, item_of);
  const Texel texel = find_texel(ImageOp::kFetch, image, item_of(in[1]).parts, extras);
  if (image_type(image).is_storage_image)
    monitor_.access(e_, site_of(image, Use::kRead, extras), texel.location, {}, e_.real_lanes());
  const Value mark = e_.merge(
      texel.mark, e_.unspecified(is_outside(image, texel), "a texel outside the image is read"));
  const Sampler exact(e_, quads_, handles_.traits(Handles::of(image)), e_.word(0));
  return results(in.type, e_.b.image(texel.access, e_.b.active()), mark, &exact);
}

void Images::write(const spirv::Instruction& in, const Lookup& item_of) {
  const Item image = item_of(in[0]);
  const Extras extras = read_extras(in, 3, item_of);
  Texel texel = find_texel(ImageOp::kStore, image, item_of(in[1]).parts, extras);
  const std::array traits = handles_.traits(Handles::of(image));
  const Item data = item_of(in[2]);
  const bool is_signed = module_.scalar_type(data.type).is_signed;
  Value hash = e_.word(0);
  e_.report_origin(texel.mark, e_.b.all());
  for (uint32_t i = 0; i < texel.access.data.size(); ++i) {
    Scalar value = i < data.parts.size() ? data.parts[i] : e_.integer(0u);
    if (i == 1 && data.parts[0].bits == 64)
      value = {.word = {data.parts[0].word.high}, .mark = data.parts[0].mark};
    if (value.is_float) {
      value = to_scalar(
          widen_to_format(to_float(e_, value), traits[kTexelStep], traits[kTexelShare]), 32);
    }
    const Mask is_stored = e_.compare(Compare::kLtU, i, traits[kChannels]);
    texel.access.data[i] = resize(e_, publish(e_, value, is_stored), 32, is_signed).word.low;
    hash = e_.op(Op::kMulAdd, hash, 0x01000193, e_.select(is_stored, texel.access.data[i], 0));
  }
  handles_.note_write(texel.location.base);
  monitor_.access(e_, site_of(image, Use::kWrite, extras), texel.location, hash, e_.real_lanes());
  e_.b.image(texel.access, e_.real_lanes());
}

Scalars Images::query(const spirv::Instruction& in, const Lookup& item_of) {
  const Item image = item_of(in[0]);
  ImageAccess access =
      access_to(in.op == OpImageQuerySamples ? ImageOp::kQuerySamples : ImageOp::kQuerySize, image);
  const Scalar level = in.op == OpImageQuerySizeLod ? item_of(in[1]).parts.at(0) : e_.integer(0u);
  access.lod = level.word.low;
  std::array words = e_.b.image(access, e_.b.active());
  Value mark = e_.merge(level.mark, image.parts[kElement].mark);
  if (in.op == OpImageQuerySizeLod) {
    mark = e_.merge(mark, e_.undefined(e_.compare(Compare::kLeU, words[3], access.lod),
                                       "the size is asked of a level that the image lacks",
                                       "keep the level below textureQueryLevels"));
  }
  if (in.op == OpImageQueryLevels) words[0] = words[3];
  if (axes_of(image_type(image)) == 1) words[1] = words[2];
  return results(in.type, words, mark, nullptr);
}

std::optional<Scalars> Images::translate(const spirv::Instruction& in, const Lookup& item_of) {
  const spv::Op op = without_residency(in.op);
  if (op >= OpImageSampleImplicitLod && op <= OpImageSampleProjDrefExplicitLod)
    return sample(in, op, item_of);
  switch (op) {
    case OpImageGather:
    case OpImageDrefGather:
    case OpImageQueryLod: return sample(in, op, item_of);
    case OpImageFetch:
    case OpImageRead: return fetch(in, item_of);
    case OpImageWrite: write(in, item_of); return Scalars();
    case OpImageQuerySize:
    case OpImageQuerySizeLod:
    case OpImageQueryLevels:
    case OpImageQuerySamples: return query(in, item_of);
    case OpImageSparseTexelsResident: return Scalars{e_.constant(1, 1)};
    default: return std::nullopt;
  }
}

Item Images::texel_pointer(Item image, const Scalars& coordinates, const Scalar& sample) {
  image.parts.resize(spirv::kHandleScalars);
  image.parts.push_back(sample);
  std::ranges::copy(coordinates, std::back_inserter(image.parts));
  return image;
}

Scalar Images::atomic(const Item& pointer, AtomicRequest request) {
  const auto sample = pointer.parts.begin() + spirv::kHandleScalars;
  const Extras extras{.operands = {{Extra::Sample, {*sample}}}};
  Texel texel = find_texel(ImageOp::kAtomic, pointer, {sample + 1, pointer.parts.end()}, extras);
  e_.report_origin(texel.mark, e_.b.all());
  request.data = publish(e_, request.data, e_.b.all());
  if (request.comparand.word.low) request.comparand = publish(e_, request.comparand, e_.b.all());
  handles_.note_write(texel.location.base);
  Scalar old =
      run_atomic(e_, monitor_, request, site_of(pointer, Use::kAtomicWrite, extras), texel.location,
                 e_.real_lanes(), [&](const emu::lanes::AtomicOperands& operands, Mask now) {
                   texel.access.atomic = operands;
                   const std::array words = e_.b.image(texel.access, now);
                   return Pair{words[0], words[1]};
                 });
  old.mark = e_.merge(
      texel.mark, e_.unspecified(is_outside(pointer, texel), "a texel outside the image is read"));
  return old;
}

}  // namespace lockstep::harness::referee
