#pragma once

#include <array>

#include "predstate/core/matrix.hpp"

// The processor's vectors, as numbers that kernels compute with. Exported C has blocks of one number.

namespace predstate::detail {

template <class Scalar>
using Packet = typename Eigen::internal::packet_traits<Scalar>::type;
template <class Scalar>
inline constexpr Index packet_size = Eigen::internal::packet_traits<Scalar>::size;

/// Rows are padded to a multiple of this, which is whole vectors on every processor.
template <class Scalar>
inline constexpr Index row_padding = 64 / sizeof(Scalar);

/// Stores the first `count` values of a packet.
template <class Scalar>
EIGEN_ALWAYS_INLINE void store_first(Scalar* to, Packet<Scalar> packet, Index count) {
#ifdef EIGEN_VECTORIZE_AVX512
  const unsigned mask = (1U << count) - 1;
  if constexpr (sizeof(Scalar) == sizeof(float)) {
    _mm512_mask_storeu_ps(to, static_cast<__mmask16>(mask), packet);
  } else {
    _mm512_mask_storeu_pd(to, static_cast<__mmask8>(mask), packet);
  }
#else
  std::array<Scalar, packet_size<Scalar>> values;
  Eigen::internal::pstoreu(values.data(), packet);
  for (Index i = 0; i < packet_size<Scalar>; ++i) {
    if (i < count) {
      to[i] = values[i];
    }
  }
#endif
}

/// The first `count` values, and zeros after them. Reads nothing beyond them.
template <class Scalar>
EIGEN_ALWAYS_INLINE Packet<Scalar> load_first(const Scalar* from, Index count) {
#if defined(EIGEN_VECTORIZE_AVX512)
  const unsigned mask = (1U << count) - 1;
  if constexpr (sizeof(Scalar) == sizeof(float)) {
    return _mm512_maskz_loadu_ps(static_cast<__mmask16>(mask), from);
  } else {
    return _mm512_maskz_loadu_pd(static_cast<__mmask8>(mask), from);
  }
#elif defined(EIGEN_VECTORIZE_AVX2)
  if constexpr (sizeof(Scalar) == sizeof(float)) {
    const __m256i places = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    return _mm256_maskload_ps(from, _mm256_cmpgt_epi32(_mm256_set1_epi32(static_cast<int>(count)), places));
  } else {
    const __m256i places = _mm256_setr_epi64x(0, 1, 2, 3);
    return _mm256_maskload_pd(from, _mm256_cmpgt_epi64(_mm256_set1_epi64x(count), places));
  }
#else
  std::array<Scalar, packet_size<Scalar>> values;
  for (Index i = 0; i < packet_size<Scalar>; ++i) {
    values[i] = i < count ? from[i] : 0;
  }
  return Eigen::internal::ploadu<Packet<Scalar>>(values.data());
#endif
}

namespace kernels {

/// As many numbers as a vector register holds. One number converts to a block of copies.
template <class Scalar>
struct Block {
  Packet<Scalar> lanes;

  Block() = default;
  Block(Scalar value) : lanes(Eigen::internal::pset1<Packet<Scalar>>(value)) {}

  static Block of(Packet<Scalar> packet) {
    Block block;
    block.lanes = packet;
    return block;
  }

  friend Block operator+(Block a, Block b) { return of(Eigen::internal::padd(a.lanes, b.lanes)); }
  friend Block operator-(Block a, Block b) { return of(Eigen::internal::psub(a.lanes, b.lanes)); }
  friend Block operator*(Block a, Block b) { return of(Eigen::internal::pmul(a.lanes, b.lanes)); }
  friend Block operator/(Block a, Block b) { return of(Eigen::internal::pdiv(a.lanes, b.lanes)); }
  friend Block smaller(Block a, Block b) { return of(Eigen::internal::pmin(a.lanes, b.lanes)); }
  friend Block larger(Block a, Block b) { return of(Eigen::internal::pmax(a.lanes, b.lanes)); }
  friend Block fabs(Block a) { return of(Eigen::internal::pabs(a.lanes)); }

  // Eigen has these for single precision on every processor.
  friend Block sqrt(Block a) { return of(Eigen::internal::psqrt(a.lanes)); }
  friend Block exp(Block a) { return of(Eigen::internal::pexp(a.lanes)); }
  friend Block cos(Block a) { return of(Eigen::internal::pcos(a.lanes)); }
  friend Block tanh(Block a) { return of(Eigen::internal::ptanh(a.lanes)); }

  friend Scalar sum_of_lanes(Block a) { return Eigen::internal::predux(a.lanes); }
  friend Scalar least_of_lanes(Block a) { return Eigen::internal::predux_min(a.lanes); }
  friend void store(Scalar* to, Block a) { Eigen::internal::pstoreu(to, a.lanes); }
};

template <class Scalar>
Block<Scalar> load(const Scalar* from) {
  return Block<Scalar>::of(Eigen::internal::ploadu<Packet<Scalar>>(from));
}

}  // namespace kernels

}  // namespace predstate::detail
