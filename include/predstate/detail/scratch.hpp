#pragma once

#include <cstddef>
#include <vector>

#include "predstate/core/matrix.hpp"

namespace predstate {

namespace detail {
class Recorder;
}

/// A stack of reusable buffers. Once a computation has run, running it again allocates nothing.
class Scratch {
 public:
  Scratch() = default;
  /// Only the sizes are worth copying.
  Scratch(const Scratch& other) {
    for (const Vector& buffer : other.buffers_) {
      buffers_.emplace_back(buffer.size());
    }
  }
  Scratch(Scratch&&) noexcept = default;
  Scratch& operator=(Scratch other) noexcept {
    buffers_.swap(other.buffers_);
    return *this;
  }
  ~Scratch() = default;

  /// While it has a recorder, the kernels that run with this scratch are noted: see kernel.hpp.
  [[nodiscard]] detail::Recorder* recorder() const { return recorder_; }
  void set_recorder(detail::Recorder* recorder) { recorder_ = recorder; }
  [[nodiscard]] const std::vector<Vector>& buffers() const { return buffers_; }

 private:
  template <class Scalar>
  friend class Temporary;

  void* push(Index bytes) {
    const Index size = detail::divide_up(bytes, sizeof(double));
    if (depth_ == buffers_.size() || buffers_[depth_].size() < size) [[unlikely]] {
      grow(size);
    }
    return buffers_[depth_++].data();
  }

  EIGEN_DONT_INLINE void grow(Index size) {
    if (depth_ == buffers_.size()) {
      buffers_.emplace_back();
    }
    buffers_[depth_].resize(size);
  }

  std::vector<Vector> buffers_;
  std::size_t depth_ = 0;
  detail::Recorder* recorder_ = nullptr;
};

/// An uninitialised matrix borrowed from a `Scratch` until the end of the scope.
template <class Scalar = double>
class Temporary : public Eigen::Map<MatrixOf<Scalar>> {
 public:
  Temporary(Scratch& scratch, Index rows, Index columns)
      : Eigen::Map<MatrixOf<Scalar>>(
            static_cast<Scalar*>(scratch.push(rows * columns * Index{sizeof(Scalar)})), rows, columns),
        scratch_(scratch) {}
  Temporary(const Temporary&) = delete;
  Temporary& operator=(const Temporary&) = delete;
  ~Temporary() { --scratch_.depth_; }

  using Eigen::Map<MatrixOf<Scalar>>::operator=;

 private:
  Scratch& scratch_;
};

}  // namespace predstate
