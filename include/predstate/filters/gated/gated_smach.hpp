#pragma once

#include <algorithm>
#include <utility>

#include "predstate/filters/gated/train/interface.hpp"
#include "predstate/train/finish_model.hpp"

namespace predstate {

/// Trains two gated filters and their heads together, by gradient descent through the roll-out. Each state
/// must also predict the labels that lie ahead of it, which is the objective of Eq. 5 and 7.
class GatedSmach {
 public:
  template <LabelPolicy Policy>
  using Model = SequenceModel<Policy, detail::GatedSmoother>;

  GatedSmach() = default;
  explicit GatedSmach(GatedOptions options) : options_(std::move(options)) {
    const GatedOptions& o = options_;
    require(std::min({o.units, o.crops, o.crop_length, o.shards, o.schedule.updates,
                      std::ssize(o.predicted_leads)}) > 0 &&
                std::min({o.products, o.encoder_units, o.doublings, 20 - o.doublings,
                          *std::min_element(o.predicted_leads.begin(), o.predicted_leads.end())}) >= 0,
            "a gated smoother needs units, crops, updates and leads to predict");
    require(std::min(o.dropout, o.input_dropout) >= 0 && std::max(o.dropout, o.input_dropout) < 1 &&
                o.schedule.rate > 0 && o.input_knee > 0 && o.tag_floor >= 0,
            "dropout must be in [0, 1), the rate and the knee positive, and the tag floor not negative");
  }

  template <LabelPolicy Policy>
  [[nodiscard]] Model<Policy> fit(const Source<Policy>& logs, const TrainingOptions& options = {}) const {
    return detail::fit_with<Policy>(*this, "gated", logs, options);
  }

  template <class = void>
  [[nodiscard]] detail::TrainedGated train(const Corpus& corpus, Index forecast = 0,
                                           const Monitor& monitor = {},
                                           const detail::GatedStart& start = {}) const {
    return detail::train_gated(corpus, options_, forecast + 1, monitor, start);
  }

 private:
  GatedOptions options_;
};

}  // namespace predstate

#ifndef PREDSTATE_COMPILED
#include "predstate/filters/gated/train/training.hpp"
#endif
