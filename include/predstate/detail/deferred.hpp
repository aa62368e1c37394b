#pragma once

#include <concepts>

#include "predstate/core/matrix.hpp"

namespace predstate {

struct Examples;
struct Problem;

namespace detail {

template <class T, class Parameter>
struct DeferredType {
  using Type = T;
};

/// `T` itself, but what is done with it waits until the template that has `Parameter` is used.
template <class T, class Parameter>
using Deferred = typename DeferredType<T, Parameter>::Type;

}  // namespace detail

}  // namespace predstate

// A compiler works out the type of every Eigen expression that it reads, even in a template that is never
// used, unless the expression depends on a template parameter. In a `template <PREDSTATE_DEFERRED>` these
// names are parameters that can only be the types of the same name, so its body costs next to nothing until
// it is used. There, write `.template cast<float>()`. Such a function takes a `Matrix`, but not an expression
// that gives one.
#define PREDSTATE_DEFERRED                                                       \
  std::same_as<Matrix> Matrix = Matrix, std::same_as<Vector> Vector = Vector,    \
                       std::same_as<Eigen::MatrixXf> MatrixXf = Eigen::MatrixXf, \
                       std::same_as<Eigen::VectorXf> VectorXf = Eigen::VectorXf, \
                       std::same_as<Eigen::ArrayXd> ArrayXd = Eigen::ArrayXd,    \
                       std::same_as<Eigen::ArrayXXd> ArrayXXd = Eigen::ArrayXXd, \
                       std::same_as<Examples> Examples = Examples, std::same_as<Problem> Problem = Problem
