#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <utility>
#include <vector>

#include "predstate/detail/lists.hpp"
#include "predstate/detail/product.hpp"
#include "predstate/filters/kalman/train/forward_selection.hpp"

namespace predstate::detail::kalman {

using Terms = std::vector<Monomial>;

struct FittedTerms {
  /// The first is the constant.
  Terms terms;
  Numbers errors;
};

/// Robust regression on a few products of bases and their hinges, which grow a factor at a time as in MARS
/// (Friedman, 1991).
template <class = void>
class TermSearch {
 public:
  /// `probe_of(example)` gives the values of all bases. Neighbouring examples may have related errors.
  /// A few passes through a place cannot prove a term, so one whose bases are all from `trusted` on may also
  /// be chosen for explaining much.
  TermSearch(Indices bases, Index trusted, Index examples,
             const std::function<const Numbers&(Index)>& probe_of)
      : bases_(std::move(bases)), trusted_(trusted), values_(examples, std::ssize(bases_)) {
    for (Index i = 0; i < examples; ++i) {
      const Numbers& probe = probe_of(i);
      for (Index b = 0; b < values_.cols(); ++b) {
        values_(i, b) = probe[bases_[b]];
      }
    }
    for (Index b = 0; b < values_.cols() && examples > 0; ++b) {
      add_factors(b);
    }
    screened_.setZero(round_up(std::ssize(factors_), row_padding<double>), examples / stride());
    for (Index f = 0; f < std::ssize(factors_); ++f) {
      for (Index i = 0; i < screened_.cols(); ++i) {
        screened_(f, i) = value(factors_[f], i * stride()) / factors_[f].deviation;
      }
    }
  }

  /// With at most `most` terms, which include the base `needed` unless that is -1.
  [[nodiscard]] FittedTerms fit(const Numbers& targets, Index most, Outliers outliers,
                                Index needed = -1) const {
    constexpr int most_rounds = 7;
    // A round must lower the squared error by this factor.
    constexpr double progress = 0.99;
    std::vector<Product> plain(1);
    for (Index f = 0; f < std::ssize(factors_); ++f) {
      if (!factors_[f].is_hinge()) {
        plain.insert(bases_[factors_[f].base] == needed ? plain.begin() + 1 : plain.end(), {f});
      }
    }
    FittedTerms fitted{{}, targets};
    std::vector<Product> chosen;
    Numbers roots(targets.size(), 1.0);
    double loss = HUGE_VAL;
    for (int round = 0; round < most_rounds; ++round) {
      std::vector<Product> pool = plain;
      for (const Product& product :
           round == 0 ? chosen : with_proposals(plain, chosen, fitted.errors, roots)) {
        if (!lists(pool, product)) {
          pool.push_back(product);
        }
      }
      chosen = choose(pool, needed < 0 ? 1 : 2, most, targets, roots, fitted);
      const ErrorScale scale(fitted.errors, outliers);
      std::ranges::transform(fitted.errors, roots.begin(),
                             [&](double e) { return std::sqrt(scale.weight(e)); });
      if (const double before = std::exchange(loss, scale.variance());
          loss < least_variance || (round > 0 && loss > progress * before) || factors_.empty()) {
        break;
      }
    }
    return fitted;
  }

 private:
  /// A base that is clamped to at most one side, less its mean.
  struct Factor {
    Index base;
    double low;
    double high;
    /// Within a product it stays between these, which are a whole range beyond the examples.
    double least;
    double most;
    double mean = 0;
    double deviation = 0;

    [[nodiscard]] bool is_hinge() const { return std::isfinite(low) || std::isfinite(high); }
  };
  /// Numbers of factors, in order.
  using Product = Indices;

  /// Proposals are ranked on a few thousand examples.
  [[nodiscard]] Index stride() const { return 1 + values_.rows() / 4000; }
  [[nodiscard]] double value(const Factor& factor, Index example) const {
    return std::min(std::max(values_(example, factor.base), factor.low), factor.high) - factor.mean;
  }

  void add_factors(Index base) {
    constexpr std::array knots{0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97};
    Numbers sorted;
    for (Index i = 0; i < values_.rows(); i += 4 * stride() - 3) {
      sorted.push_back(values_(i, base));
    }
    std::ranges::sort(sorted);
    const auto [least, most] = std::ranges::minmax(column_of(values_, base));
    const auto add = [&, from = 2 * least - most, to = 2 * most - least](double low, double high) {
      Factor factor{base, low, high, std::max(low, from), std::min(high, to)};
      double sum = 0;
      double squares = 0;
      for (Index i = 0; i < values_.rows(); ++i) {
        sum += value(factor, i);
        squares += value(factor, i) * value(factor, i);
      }
      const auto count = static_cast<double>(values_.rows());
      factor.mean = sum / count;
      factor.deviation = std::sqrt(squares / count - factor.mean * factor.mean);
      if (factor.deviation > 1e-5) {
        factors_.push_back(factor);
      }
    };
    add(-HUGE_VAL, HUGE_VAL);
    for (const double share : knots) {
      const double knot = sorted[static_cast<Index>(share * static_cast<double>(sorted.size()))];
      share < 0.5 ? add(-HUGE_VAL, knot) : add(knot, HUGE_VAL);
    }
  }

  /// A further factor or a hinge must explain this much more than a simpler term.
  [[nodiscard]] double handicap(const Product& product) const {
    const auto hinges = std::ranges::count_if(product, [&](Index f) { return factors_[f].is_hinge(); });
    return std::pow(1.25, static_cast<double>(std::ssize(product) + hinges));
  }

  /// Multiplies `column` by a product's values at every `step`-th example.
  void apply(const Product& product, Index step, std::span<double> column) const {
    for (const Index f : product) {
      const Factor factor = factors_[f];
      for (Index i = 0; i < std::ssize(column); ++i) {
        column[i] *= value(factor, i * step);
      }
    }
  }

  /// The chosen products, and those with one factor more than a plain or a chosen one that best match the
  /// errors.
  [[nodiscard]] std::vector<Product> with_proposals(std::vector<Product> parents, std::vector<Product> chosen,
                                                    const Numbers& errors, const Numbers& roots) const {
    constexpr Index most_proposals = 32;
    std::ranges::copy_if(chosen, std::back_inserter(parents), [&](const Product& product) {
      return std::ssize(product) < Monomial::most_factors && !lists(parents, product);
    });
    Matrix pulls(screened_.cols(), std::ssize(parents));
    for (Index p = 0; p < pulls.cols(); ++p) {
      const std::span<double> pull = column_of(pulls, p);
      std::ranges::fill(pull, 1);
      apply(parents[p], stride(), pull);
      const double gain =
          1 / std::sqrt(kernels::dot_product(pull.data(), pull.data(), pulls.rows()) + 1e-300);
      for (Index i = 0; i < pulls.rows(); ++i) {
        pull[i] *= gain * roots[i * stride()] * roots[i * stride()] * errors[i * stride()];
      }
    }
    Matrix matches(screened_.rows(), pulls.cols());
    multiply(screened_, pulls, matches);
    // The factors of one base are alike, so only the best of them is proposed.
    std::vector<std::pair<double, Product>> ranked;
    for (Index p = 0; p < pulls.cols(); ++p) {
      for (Index f = 0; f < std::ssize(factors_); ++f) {
        Product product = parents[p];
        product.insert(std::ranges::upper_bound(product, f), f);
        const double match = matches(f, p) * matches(f, p) / handicap(product);
        if (f == 0 || factors_[f].base != factors_[f - 1].base) {
          ranked.emplace_back(match, std::move(product));
        } else if (match > ranked.back().first) {
          ranked.back() = {match, std::move(product)};
        }
      }
    }
    std::ranges::sort(ranked, std::greater());
    const Index wanted = std::ssize(chosen) + most_proposals;
    for (auto next = ranked.begin(); next != ranked.end() && std::ssize(chosen) < wanted; ++next) {
      if (!lists(chosen, next->second)) {
        chosen.push_back(next->second);
      }
    }
    return chosen;
  }

  /// `roots` are the square roots of the examples' weights.
  std::vector<Product> choose(const std::vector<Product>& pool, Index needed, Index most, Numbers targets,
                              const Numbers& roots, FittedTerms& fitted) const {
    constexpr double much = 0.05;
    constexpr double half = 0.5;
    Matrix columns(values_.rows(), std::ssize(pool));
    std::vector<Hurdle> hurdles;
    for (Index p = 0; p < columns.cols(); ++p) {
      std::ranges::copy(roots, column_of(columns, p).begin());
      apply(pool[p], 1, column_of(columns, p));
      const bool is_trusted =
          std::ranges::all_of(pool[p], [&](Index f) { return bases_[factors_[f].base] >= trusted_; });
      hurdles.push_back({handicap(pool[p]), is_trusted ? much : half});
    }
    std::ranges::transform(targets, roots, targets.begin(), std::multiplies());
    const Selection selection = select_forward(columns, hurdles, needed, most, targets);
    std::ranges::transform(targets, roots, fitted.errors.begin(), std::divides());
    std::vector<Product> chosen;
    fitted.terms.clear();
    for (Index k = 0; k < std::ssize(selection.columns); ++k) {
      const Product& product = chosen.emplace_back(pool[selection.columns[k]]);
      Monomial term{selection.weights[k]};
      for (const Index f : product) {
        const Factor& own = factors_[f];
        term = product.size() == 1 ? term.times(bases_[own.base], own.mean, own.low, own.high)
                                   : term.times(bases_[own.base], own.mean, own.least, own.most);
      }
      fitted.terms.push_back(term);
    }
    return chosen;
  }

  Indices bases_;
  Index trusted_;
  /// A column for each base.
  Matrix values_;
  std::vector<Factor> factors_;
  /// A row for each factor, standardised.
  Matrix screened_;
};

}  // namespace predstate::detail::kalman
