#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "predstate/run/sequence_model.hpp"
#include "predstate/run/smoother.hpp"
#include "predstate/spectral/coefficients.hpp"
#include "predstate/spectral/recursion.hpp"
#include "predstate/spectral/settings.hpp"
#include "predstate/spectral/tag_scores.hpp"

namespace predstate {

/// A number too small or too large for a double.
struct SignedLog {
  /// 1, -1, or 0 for the number 0.
  int sign = 1;
  double logarithm = 0;

  [[nodiscard]] double value() const { return sign * std::exp(logarithm); }
};

namespace detail {

/// What the decomposition found.
struct SpectralSummary {
  SpectralSettings settings{};
  /// Of the moments of past and future, largest first. A gap among them suggests a number of states.
  Vector singular_values{};
  /// Whether more states were asked for than the data support.
  bool rank_lowered = false;

  static void fields(auto& self, auto& archive) {
    archive(self.settings, self.singular_values, self.rank_lowered);
  }
};

template <Transform Features, class Scalar>
using SpectralSmoother = Smoother<Recursion<Scalar>, Recursion<Scalar>, MarginalScores<Scalar>,
                                  OperatorCoefficients<Features, Scalar>, CausalScores<Scalar>>;

/// A weighted automaton over inputs and tags, as an estimator: it smooths by max marginals.
template <Transform Features, class Number = float>
class SpectralTagger : public SpectralSmoother<Features, Number> {
 public:
  using Base = SpectralSmoother<Features, Number>;
  static constexpr std::string_view saved_name = "spectral tagger";
  /// Stands for the sum over all tags.
  static constexpr Index any_tag = -1;

  SpectralTagger() = default;
  SpectralTagger(Base smoother, SpectralSummary summary)
      : Base(std::move(smoother)), summary_(std::move(summary)) {}

  [[nodiscard]] const SpectralSummary& summary() const { return summary_; }

  /// alpha_1 A(x_1, y_1) ... A(x_T, y_T) alpha_infinity, for encoded inputs and the tags' numbers.
  [[nodiscard]] SignedLog log_score(Input inputs, std::span<const Index> tags) const {
    require(inputs.cols() == std::ssize(tags), "there are ", inputs.cols(), " steps of observations but ",
            tags.size(), " tags");
    State state = this->filters().forward.first;
    MatrixOf<Number> coefficients(this->front().output_size(), 1);
    Scratch scratch;
    double logarithm = 0;
    for (Index t = 0; t < inputs.cols(); ++t) {
      require(tags[t] >= any_tag && tags[t] < this->output_size(), "there is no tag number ", tags[t]);
      if (t > 0) {
        this->filters().forward.forget(state);
      }
      this->front().apply(inputs.block(0, t, this->input_size(), 1), coefficients, scratch);
      state = advanced(state, coefficients, tags[t]);
      if (const Number largest = state.cwiseAbs().maxCoeff(); largest > 0) {
        state /= largest;
        logarithm += std::log(largest);
      }
    }
    const double rest = state.dot(this->filters().backward.first);
    return {(rest > 0) - (rest < 0), logarithm + std::log(std::abs(rest))};
  }

  static void fields(auto& self, auto& archive) {
    Base::fields(self, archive);
    archive(self.summary_);
  }

  void validate() const {
    Base::validate();
    const Index states = this->combiner().states();
    require(this->forward_size() == states && this->backward_size() == states,
            "the recursions of a spectral tagger do not fit its operators");
  }

 private:
  using State = typename Recursion<Number>::State;

  [[nodiscard]] State advanced(const State& state, const MatrixOf<Number>& coefficients, Index tag) const {
    const auto& [terms, operators] = this->combiner();
    State next = State::Zero(state.size());
    for (Index own = std::max<Index>(tag, 0); own < (tag == any_tag ? terms.tags : tag + 1); ++own) {
      for (Index to = 0; to < state.size(); ++to) {
        for (Index from = 0; from < state.size(); ++from) {
          next(to) +=
              state(from) * kernels::combine_terms(own, terms.scales(), terms.features,
                                                   operators.slice(to).col(from).data(), coefficients.data());
        }
      }
    }
    return next;
  }

  SpectralSummary summary_;
};

}  // namespace detail

/// A trained spectral tagger: a sequence model that also scores whole sequences.
template <Transform Features, class Scalar = float>
class SpectralModel : public SequenceModel<Tags, detail::SpectralTagger<Features, Scalar>> {
 public:
  using Tagger = detail::SpectralTagger<Features, Scalar>;
  using SequenceModel<Tags, Tagger>::SequenceModel;

  [[nodiscard]] const Features& features() const { return tagger().front().features; }
  [[nodiscard]] const SpectralSettings& settings() const { return tagger().summary().settings; }
  [[nodiscard]] const Vector& singular_values() const { return tagger().summary().singular_values; }
  [[nodiscard]] bool rank_lowered() const { return tagger().summary().rank_lowered; }

  /// The automaton's value for observations and their tags, summed over all tags where one is empty. In the
  /// discrete form it estimates P(x, y); in the others, that divided by the product of all P(x_t).
  [[nodiscard]] SignedLog log_score(Input observations, const Tags::Labels& tags) const {
    require(!this->needs_start(), "a model that was trained with start labels gives no scores");
    const auto& names = this->tag_names();
    std::vector<Index> numbers;
    for (const std::string& tag : tags) {
      const auto found = std::find(names.begin(), names.end(), tag);
      require(tag.empty() || found != names.end(), "the model does not know the tag '", tag, "'");
      numbers.push_back(tag.empty() ? Tagger::any_tag : found - names.begin());
    }
    Matrix inputs(this->parts().input_rows(), observations.cols());
    Matrix gaps(1, observations.cols());
    Scratch scratch;
    this->parts().encoding.inputs.encode(observations, Pass::smoothed, inputs, gaps, scratch);
    return tagger().log_score(inputs, numbers);
  }

  /// Summed over all tags at every step.
  [[nodiscard]] SignedLog log_score(Input observations) const {
    return log_score(observations, Tags::Labels(observations.cols()));
  }

 private:
  [[nodiscard]] const Tagger& tagger() const { return this->parts().core; }
};

}  // namespace predstate
