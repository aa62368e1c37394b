#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "predstate/detail/deferred.hpp"
#include "predstate/run/calibration.hpp"
#include "predstate/train/held_out.hpp"
#include "predstate/train/regression.hpp"
#include "predstate/train/statistics.hpp"

namespace predstate::detail {

/// The power of the scores that gives the true tags the highest likelihood.
template <PREDSTATE_DEFERRED>
double fit_power(const Examples& scores) {
  const Index count = std::min<Index>(scores.size(), 200'000 / scores.inputs.rows());
  Matrix logarithms(scores.inputs.rows(), count);
  Matrix truth(logarithms.rows(), count);
  for (Index i = 0; i < count; ++i) {
    TagCodec::to_probabilities(scores.inputs.col(i * scores.size() / count), 1, logarithms.col(i));
    truth.col(i) = scores.targets.col(i * scores.size() / count);
  }
  logarithms = logarithms.array().log();
  // A run of one tag tells little more than one step does.
  const double runs = 1 + 0.5 * (truth.rightCols(count - 1) - truth.leftCols(count - 1)).cwiseAbs().sum();
  const double prior = static_cast<double>(count) / runs;
  // The log likelihood is concave, so bisect its slope. The prior holds the power near 1.
  double low = 0.25;
  double high = 8;
  for (int i = 0; i < 10; ++i) {
    const double power = std::sqrt(low * high);
    Matrix weights = (power * logarithms).array().exp();
    weights *= weights.colwise().sum().cwiseInverse().asDiagonal();
    ((truth - weights).cwiseProduct(logarithms).sum() > prior * (power - 1) ? low : high) = power;
  }
  return std::sqrt(low * high);
}

/// Two rows, linear in the features: the logarithm of the errors' deviation, and of their 90% quantile.
/// The first `clean` errors come from undamaged data, on which both are made exact.
template <PREDSTATE_DEFERRED>
Affine fit_spread(const Matrix& features, const ArrayXd& errors, Index clean) {
  constexpr double coverage = 0.9;
  const ArrayXd sizes = errors.abs().max(1e-3 * errors.head(clean).abs().mean() + 1e-15).log();
  const double penalty = 1e-3 + 10 / static_cast<double>(errors.size());
  Affine fitted = regress(features, sizes.matrix().transpose(), Vector::Ones(sizes.size()), penalty);
  Affine spread(2, features.rows());
  Matrix line(1, sizes.size());
  const auto excess = [&] {
    fitted.apply(features, line);
    return ArrayXd(sizes - line.transpose().array());
  };
  const auto keep = [&](Index row) { spread.parameters().row(row) = fitted.parameters().row(0); };

  // Scoring steps of a gamma regression on the squares, with outliers tamed.
  const auto match_variance = [&](Index count) {
    fitted.bias()(0) += 0.5 * std::log((2 * excess().head(count)).exp().mean());
  };
  match_variance(sizes.size());
  for (int round = 0; round < 3; ++round) {
    const Matrix step = 0.5 * ((2 * excess()).exp().min(20) - 1).matrix().transpose();
    fitted.parameters() += regress(features, step, Vector::Ones(sizes.size()), penalty).parameters();
  }
  match_variance(clean);
  keep(0);

  // Quantile regression by gradient steps in the features' own metric.
  const auto match_quantile = [&](Index count, double share) {
    const ArrayXd above = excess();
    fitted.bias()(0) += quantile({above.data(), above.data() + count}, share);
  };
  match_quantile(sizes.size(), coverage);
  for (int round = 0; round < 5; ++round) {
    // One error lies at the quantile itself, and rounding must not choose its side.
    const Matrix step = 2 * ((excess() > 1e-9).template cast<double>() - (1 - coverage)).matrix().transpose();
    fitted.parameters() += regress(features, step, Vector::Ones(sizes.size()), penalty).parameters();
  }
  match_quantile(clean, coverage);
  // A fit to few separate runs of misses flatters itself, so it is then allowed fewer misses.
  const ArrayXd misses = (excess().head(clean) > 1e-9).template cast<double>();
  const double runs = 1 + (misses.tail(clean - 1) > misses.head(clean - 1)).template cast<double>().sum();
  match_quantile(clean, 1 - (1 - coverage) * runs / (runs + 10));
  keep(1);
  return spread;
}

/// Cuts gaps of 1 to 60 steps into the observations, most of them in all sensors at once.
template <PREDSTATE_DEFERRED>
void cut_gaps(const Schema& schema, Random random, Matrix& observations) {
  for (Index t = 1 + random.below(40); t < observations.cols(); t += 5 + random.below(50)) {
    const Index length =
        std::min(static_cast<Index>(std::pow(60, std::sqrt(random.uniform()))), observations.cols() - t);
    const double share = random.uniform() < 0.7 ? 1 : random.uniform();
    for (Index row = 0; row < observations.rows(); ++row) {
      if (row != schema.clock && random.uniform() < share) {
        observations.row(row).segment(t, length).setConstant(missing);
      }
    }
    t += length;
  }
}

/// For each lead, held-out examples whose inputs are the outputs and, for values, then the spread features.
template <PREDSTATE_DEFERRED>
std::vector<Examples> calibration_examples(const Corpus& corpus, const Evaluation& evaluate, Pass pass,
                                           Index leads) {
  const Index size = corpus.target_size();
  const Index features = corpus.encoding().labels.has_tags() ? 0 : spread_feature_count(size);
  const Index rows = 2 * size + features;
  // One pass serves all leads: their targets travel among the inputs, since some may be missing.
  const Examples all = held_out_examples(corpus, [&](const Batch& batch) {
    const Matrix outputs = evaluate(batch, pass);
    Rows result{Matrix(leads * rows, outputs.cols()), Matrix::Zero(1, outputs.cols()), batch.held_out};
    for (Index lead = 0; lead < leads; ++lead) {
      result.inputs.middleRows(lead * rows, size) =
          label_window(batch, batch.targets, Direction::forward, {lead}).targets;
      result.inputs.middleRows(lead * rows + size, size) = outputs.middleRows(lead * size, size);
      for (Index lane = 0; features > 0 && lane < batch.packing.lanes(); ++lane) {
        Matrix gaps(1, batch.packing.length(lane));
        Matrix own(size, gaps.cols());
        Matrix described(features, gaps.cols());
        batch.packing.unpack(lane, batch.gaps, gaps);
        batch.packing.unpack(lane, outputs.middleRows(lead * size, size), own);
        GapMemory forward;
        GapMemory backward;
        write_gap_features(gaps, forward, pass == Pass::smoothed ? &backward : nullptr, described, Scratch());
        write_output_features(own, described, Scratch());
        batch.packing.pack(lane, described, result.inputs.middleRows(lead * rows + 2 * size, features));
      }
    }
    return result;
  });
  std::vector<Examples> examples;
  examples.reserve(leads);
  for (Index lead = 0; lead < leads; ++lead) {
    examples.push_back(
        select_examples({all.inputs.middleRows(lead * rows + size, size + features),
                         all.inputs.middleRows(lead * rows, size), std::vector<char>(all.size())},
                        false, Known::any));
  }
  return examples;
}

/// `parts` come from `calibration_examples`, the undamaged ones first.
template <PREDSTATE_DEFERRED>
Affine fit_spreads(const Corpus& corpus, const std::vector<Examples>& parts) {
  const LabelCoder& labels = corpus.encoding().labels;
  const Index size = labels.size();
  const Index rows = labels.label_rows();
  std::vector<Matrix> features;
  std::vector<Matrix> targets;
  for (const Examples& part : parts) {
    features.push_back(part.inputs);
    targets.push_back(part.targets);
  }
  const Matrix inputs = side_by_side(features);
  const std::vector<LabelErrors> by_label = label_errors(labels, inputs.topRows(size), side_by_side(targets));
  Affine spread(2 * rows, spread_feature_count(size));
  // With no held-out error to go by, an error is as large as the label's own spread.
  spread.bias().tail(rows).setConstant(0.5);
  corpus.executor().for_each(corpus.held_out_steps() > 0 ? rows : 0, [&](Index label) {
    const auto& [steps, errors] = by_label[label];
    const Index clean = std::lower_bound(steps.begin(), steps.end(), parts.front().size()) - steps.begin();
    if (clean == 0) {
      return;
    }
    const double scale = labels.codec(label).scale();
    const Affine own =
        fit_spread(Matrix(inputs(Eigen::seq(size, inputs.rows() - 1), steps)),
                   ArrayXd(ArrayXd::Map(errors.data(), std::ssize(errors)) / (scale > 0 ? scale : 1)), clean);
    spread.parameters().row(label) = own.parameters().row(0);
    spread.parameters().row(rows + label) = own.parameters().row(1);
  });
  return spread;
}

/// Calibrates the estimates of one pass on held-out steps. Spreads are also taught on copies of those steps
/// with gaps cut in, so that they widen when sensors fail.
template <class = void>
std::vector<Confidence> fit_confidence(const Corpus& corpus, const Evaluation& evaluate, Pass pass,
                                       Index leads, Index memory) {
  const bool has_tags = corpus.encoding().labels.has_tags();
  const Corpus validation = corpus.validation(std::max<Index>(32'768 / leads, 4096)).in_context(memory);
  std::vector<std::vector<Examples>> parts(leads);
  const Index damaged_steps = std::min<Index>(20'000, 400'000 / (corpus.target_size() * leads));
  const Index copies = has_tags ? 0 : std::clamp<Index>(damaged_steps / validation.steps(), 1, 4);
  for (Index copy = 0; copy <= copies; ++copy) {
    const auto damage = [&](const Segment& segment, Matrix& observations) {
      cut_gaps(corpus.encoding().schema,
               corpus.random(Purpose::calibration_gaps).fork(copy).fork(segment.position), observations);
    };
    auto examples = calibration_examples(copy == 0 ? validation : validation.damaged(pass, damage), evaluate,
                                         pass, leads);
    for (Index lead = 0; lead < leads; ++lead) {
      parts[lead].push_back(std::move(examples[lead]));
    }
  }
  std::vector<Confidence> confidence(leads);
  for (Index lead = 0; lead < leads; ++lead) {
    if (!has_tags) {
      confidence[lead].spread = fit_spreads(corpus, parts[lead]);
    } else if (corpus.held_out_steps() > 0 && parts[lead].front().size() > 0) {
      confidence[lead].power = fit_power(parts[lead].front());
    }
  }
  return confidence;
}
PREDSTATE_PRECOMPILED(fit_confidence);

}  // namespace predstate::detail
