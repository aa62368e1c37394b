#pragma once

#include <span>
#include <string_view>

#include "predstate/core/limits.hpp"
#include "predstate/detail/vector_kernels.hpp"
#include "predstate/spectral/bilinear_map.hpp"

namespace predstate::detail {

namespace kernels {

/// The sum of a tag's entries among `values`, which has one for each term, times their coefficients. See
/// `Terms` for the order.
PREDSTATE_FUNCTION(number, combine_terms, (dot_product),
                   (integer tag, integer scales, integer features, const number* values,
                    const number* coefficients))
({
  const number own = scales > 0 ? values[tag] * coefficients[tag] : 0;
  return own + dot_product(values + scales + tag * features, coefficients + scales, features);
});

PREDSTATE_FUNCTION(void, score_tags, (combine_terms),
                   (integer tags, integer scales, integer features, const number* values,
                    const number* coefficients, real* scores))
({
  for (integer tag = 0; tag < tags; ++tag) {
    scores[tag] = combine_terms(tag, scales, features, values, coefficients);
  }
});

/// Spectral scores may have either sign. They take that of their sum, and what is then negative counts as 0.
PREDSTATE_KERNEL(normalise_scores, (real * scores, integer count))
({
  real sum = 0;
  for (integer tag = 0; tag < count; ++tag) {
    sum += scores[tag];
  }
  real total = 0;
  for (integer tag = 0; tag < count; ++tag) {
    scores[tag] = larger(sum < 0 ? -scores[tag] : scores[tag], (real)0);
    total += scores[tag];
  }
  const real share = 1 / total;
  for (integer tag = 0; tag < count; ++tag) {
    scores[tag] = isnormal(total) ? scores[tag] * share : 1 / (real)count;
  }
});

}  // namespace kernels

/// How an operator A(x, tag) is put together. A step's coefficients are a scale for each tag, if `scaled`,
/// and then `features` numbers that all tags share. Each tag has an operator, a "term", for its own scale
/// and for each feature; all scaled terms come first, then each tag's feature terms.
struct Terms {
  Index tags = 0;
  bool scaled = false;
  Index features = 0;

  [[nodiscard]] Index scales() const { return scaled ? tags : 0; }
  [[nodiscard]] Index coefficients() const { return scales() + features; }
  [[nodiscard]] Index count() const { return scales() + tags * features; }
  [[nodiscard]] Index first_feature(Index tag) const { return scales() + tag * features; }

  static void fields(auto& self, auto& archive) { archive(self.tags, self.scaled, self.features); }

  void validate() const {
    require(tags > 0 && tags <= max_tags && features >= 0 && features <= max_rows && count() > 0,
            "a spectral tagger has an impossible number of operators");
  }
};

inline void scores_to_probabilities(double* scores, Index count) { kernels::normalise_scores(scores, count); }

/// Each tag's marginal at a step, alpha A(x, tag) beta, from the column [alpha; coefficients; beta].
template <class Scalar>
struct MarginalScores {
  static constexpr std::string_view saved_name = "spectral marginals";

  Terms terms;
  /// From alpha and beta to each term's value.
  BilinearMap<Scalar> operators;

  [[nodiscard]] Index states() const { return operators.left_size(); }
  [[nodiscard]] Index input_size() const { return 2 * states() + terms.coefficients(); }
  [[nodiscard]] Index output_size() const { return terms.tags; }

  void apply(InputOf<Scalar> tape, Output outputs, Scratch& scratch) const {
    operators.for_each(
        tape.topRows(states()), tape.bottomRows(states()), scratch, [&](Index t, std::span<Scalar> values) {
          call(kernels::score_tags, scratch, terms.tags, terms.scales(), terms.features, values,
               column_of(tape, t).subspan(states(), terms.coefficients()), column_of(outputs, t));
          call(kernels::normalise_scores, scratch, column_of(outputs, t), terms.tags);
        });
  }

  static void fields(auto& self, auto& archive) { archive(self.terms, self.operators); }

  void validate() const {
    require(operators.output_size() == terms.count() && operators.right_size() == states(),
            "the operators of a spectral tagger do not fit its tags");
  }
};

/// Each tag's probability at this or a later step given the steps so far, from [alpha; coefficients].
template <class Scalar>
struct CausalScores {
  static constexpr std::string_view saved_name = "spectral causal scores";

  BilinearMap<Scalar> operators;

  [[nodiscard]] Index input_size() const { return operators.left_size() + operators.right_size(); }
  [[nodiscard]] Index output_size() const { return operators.output_size(); }

  void apply(InputOf<Scalar> tape, Output outputs, Scratch& scratch) const {
    operators.for_each(tape.topRows(operators.left_size()), tape.bottomRows(operators.right_size()), scratch,
                       [&](Index t, std::span<Scalar> scores) {
                         copy_values(scores.data(), output_size(), column_of(outputs, t).data(), scratch);
                         call(kernels::normalise_scores, scratch, column_of(outputs, t), output_size());
                       });
  }

  static void fields(auto& self, auto& archive) { archive(self.operators); }
};

}  // namespace predstate::detail
