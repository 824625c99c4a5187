// From a request's coordinates to a place in the image and a level of detail.
#if defined(LOCKSTEP_TEXTURE_COORDINATES) == defined(HWY_TARGET_TOGGLE)
#ifdef LOCKSTEP_TEXTURE_COORDINATES
#undef LOCKSTEP_TEXTURE_COORDINATES
#else
#define LOCKSTEP_TEXTURE_COORDINATES
#endif

#include "emu/texture/texture.h"
#include "emu/texture/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::emu::texture::HWY_NAMESPACE {

struct Vector3 {
  Floats x, y, z;
};

// Cube faces, in Vulkan's order: +x, -x, +y, -y, +z, -z.
HWY_INLINE Ints major_face(const Vector3& direction) {
  const Floats x = hn::Abs(direction.x);
  const Floats y = hn::Abs(direction.y);
  const Floats z = hn::Abs(direction.z);
  const FloatMask z_wins = hn::And(z >= x, z >= y);
  const Floats major =
      hn::IfThenElse(z_wins, direction.z, hn::IfThenElse(y >= x, direction.y, direction.x));
  const Ints face =
      hn::IfThenElse(for_ints(z_wins), ints(4), hn::IfThenElseZero(for_ints(y >= x), ints(2)));
  return face | hn::IfThenElseZero(for_ints(major < floats(0)), ints(1));
}

struct FaceFrame {
  explicit FaceFrame(Ints face)
      : on_x(for_floats(face < ints(2))),
        on_z(for_floats(face > ints(3))),
        on_y(hn::Not(hn::Or(on_x, on_z))),
        sign(as_floats(shift_left(face, 31))) {}

  // To (sc, tc, major), with the major axis pointing out of the face.
  HWY_INLINE Vector3 to_face(const Vector3& v) const {
    return {hn::IfThenElse(on_x, hn::Neg(v.z ^ sign), hn::IfThenElse(on_y, v.x, v.x ^ sign)),
            hn::IfThenElse(on_y, v.z ^ sign, hn::Neg(v.y)),
            hn::IfThenElse(on_x, v.x, hn::IfThenElse(on_y, v.y, v.z)) ^ sign};
  }
  HWY_INLINE Vector3 from_face(const Vector3& v) const {
    return {hn::IfThenElse(on_x, v.z ^ sign, hn::IfThenElse(on_y, v.x, v.x ^ sign)),
            hn::IfThenElse(on_y, v.z ^ sign, hn::Neg(v.y)),
            hn::IfThenElse(on_x, hn::Neg(v.x), hn::IfThenElse(on_y, v.y, v.z)) ^ sign};
  }

  FloatMask on_x, on_z, on_y;
  Floats sign;
};

struct Point {
  Floats coordinates[3];  // For a cube, s and t on `face`.
  Ints face;
  Ints slice;  // Without the face.
  Ints offsets[3];
};

HWY_INLINE Vector3 load_vector(const std::array<const uint32_t*, 3>& lanes, unsigned first) {
  return {load_floats(lanes[0], first), load_floats(lanes[1], first), load_floats(lanes[2], first)};
}

HWY_INLINE Ints round_index(Floats value, uint32_t count) {
  return hn::NearestInt(clamp(value, 0, count - 1));
}

// With `cube_faces`, the third coordinate is face + 8 * layer.
HWY_INLINE Ints given_face(Floats third) {
  return hn::Min(round_index(third, 1 << 20) & ints(7), ints(5));
}

inline HWY_NOINLINE void place_on_cube(const Surface& surface, const isa::Sampler& sampler,
                                       const SampleRequest& request, unsigned first, Point& point) {
  const Vector3 given = load_vector(request.coordinates, first);
  const uint32_t cubes = surface.layers / 6;
  if (request.cube_faces) {
    point.coordinates[0] = given.x - floats(1);
    point.coordinates[1] = given.y - floats(1);
    point.face = given_face(given.z);
    point.slice = times(shift_right(round_index(given.z, 8 * cubes), 3), 6);
    return;
  }
  point.face = major_face(given);
  const Vector3 on_face = FaceFrame(point.face).to_face(given);
  const Floats half = floats(0.5f);
  const auto on_edge = [&](Floats along) HWY_ATTR {
    return sampler.divides_cube_directions ? along / on_face.z : clamp(along, -1, 1);
  };
  point.coordinates[0] = half * on_edge(on_face.x) + half;
  point.coordinates[1] = half * on_edge(on_face.y) + half;
  point.slice = times(round_index(load_floats(request.layer, first), cubes), 6);
}

// Exact at powers of two, and within 1/10000 between them.
HWY_INLINE Floats log2(Floats value) {
  const Ints bits = as_ints(value) & ints(0x7fffffff);
  const Floats m = as_floats((bits & ints(0x7fffff)) | ints(float_bits(1))) - floats(1);
  Floats series = floats(0.0463854f);
  for (const float term : {-0.1962697f, 0.4175958f, -0.7096632f, 1.4419656f}) {
    series = series * m + floats(term);
  }
  return to_floats(shift_right(bits, 23) - ints(127)) + series * m;
}

template <int kCorner>
HWY_INLINE Vector3 corner_coordinates(const SampleRequest& request, unsigned first) {
  const Vector3 given{load_quad_corner<kCorner>(request.coordinates[0], first),
                      load_quad_corner<kCorner>(request.coordinates[1], first),
                      load_quad_corner<kCorner>(request.coordinates[2], first)};
  if (!request.cube_faces) return given;
  // A quad may span faces, so differences are taken between directions.
  const auto centred = [](Floats s) HWY_ATTR { return s + s - floats(3); };
  return FaceFrame(given_face(given.z)).from_face({centred(given.x), centred(given.y), floats(1)});
}

// How s and t change on a face as the direction does.
HWY_INLINE Vector3 face_gradient(const Vector3& direction, const Vector3& gradient) {
  const FaceFrame frame(major_face(direction));
  const Vector3 at = frame.to_face(direction);
  const Vector3 by = frame.to_face(gradient);
  const Floats scale = floats(0.5f) / (at.z * at.z);
  return {(by.x * at.z - at.x * by.z) * scale, (by.y * at.z - at.y * by.z) * scale, floats(0)};
}

HWY_INLINE Floats squared_texels(const Surface& surface, const Vector3& gradient) {
  const isa::Extent& extent = surface.levels[0].extent;
  const Floats u = gradient.x * floats(extent.width);
  if (surface.dimension == isa::Dimension::k1D) return u * u;
  const Floats v = gradient.y * floats(extent.height);
  if (surface.dimension != isa::Dimension::k3D) return u * u + v * v;
  const Floats w = gradient.z * floats(extent.depth);
  return u * u + v * v + w * w;
}

struct Gradients {
  Vector3 at, dx, dy;
};

HWY_INLINE Gradients gradients_of(const SampleRequest& request, unsigned first) {
  if (request.lod_mode != LodMode::kImplicit) {
    return {load_vector(request.coordinates, first), load_vector(request.ddx, first),
            load_vector(request.ddy, first)};
  }
  const Vector3 at = corner_coordinates<0>(request, first);
  const Vector3 right = corner_coordinates<1>(request, first);
  const Vector3 lower = corner_coordinates<2>(request, first);
  return {at,
          {right.x - at.x, right.y - at.y, right.z - at.z},
          {lower.x - at.x, lower.y - at.y, lower.z - at.z}};
}

HWY_INLINE Floats lod_from_gradients(const Surface& surface, const SampleRequest& request,
                                     unsigned first) {
  auto [at, dx, dy] = gradients_of(request, first);
  const bool are_directions = surface.dimension == isa::Dimension::kCube &&
                              (request.lod_mode == LodMode::kImplicit || !request.cube_faces);
  if (are_directions) {
    dx = face_gradient(at, dx);
    dy = face_gradient(at, dy);
  }
  const Floats longest = at_least(squared_texels(surface, dx), squared_texels(surface, dy));
  return floats(0.5f) * log2(zero_nan(longest));
}

// Vulkan's lambda prime: with biases, before any clamp.
inline HWY_NOINLINE Floats biased_lod(const Surface& surface, const isa::Sampler& sampler,
                                      const SampleRequest& request, unsigned first) {
  constexpr float kMaxBias = 16;
  const Floats operand = zero_nan(load_floats(request.lod, first));
  const Floats bias = floats(sampler.lod_bias);
  if (request.lod_mode == LodMode::kExplicit) return operand + bias;
  return lod_from_gradients(surface, request, first) + clamp(operand + bias, -kMaxBias, kMaxBias);
}

HWY_INLINE Floats clamp_lod(Floats lod, const isa::Sampler& sampler, const SampleRequest& request,
                            unsigned first) {
  if (request.min_lod != nullptr) lod = at_least(load_floats(request.min_lod, first), lod);
  return clamp(lod, sampler.min_lod, sampler.max_lod);
}

// The level to read, with a fraction if two are blended.
HWY_INLINE Floats select_level(Floats lod, const Surface& surface, bool blends_levels) {
  const Floats level = clamp(lod, 0, surface.level_count - 1);
  return blends_levels ? level : hn::Ceil(level + floats(0.5f)) - floats(1);
}

}  // namespace lockstep::emu::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
