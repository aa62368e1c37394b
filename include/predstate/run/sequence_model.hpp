#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "predstate/core/model_file.hpp"
#include "predstate/run/batch_estimation.hpp"
#include "predstate/run/stream.hpp"

namespace predstate {

namespace detail {

template <Estimator Core>
void write_parts(const ModelParts<Core>& parts, ArchiveWriter& archive) {
  archive(parts);
}

template <Estimator Core>
std::shared_ptr<const ModelParts<Core>> read_parts(ArchiveReader& archive) {
  auto parts = std::make_shared<ModelParts<Core>>();
  archive(*parts);
  return parts;
}

}  // namespace detail

/// A trained model whose kind of label is known only at run time. It is immutable: copies are cheap, and
/// threads may share one.
template <Estimator Core>
class BasicModel {
 public:
  static constexpr std::string_view saved_name = "model";

  /// Only for `load` to fill.
  BasicModel() = default;
  explicit BasicModel(detail::ModelParts<Core> trained)
      : parts_(std::make_shared<const detail::ModelParts<Core>>(std::move(trained))) {
    parts_->validate();
  }

  [[nodiscard]] const detail::ModelParts<Core>& parts() const {
    require(parts_ != nullptr, "the model is empty: it was neither fitted nor loaded");
    return *parts_;
  }
  [[nodiscard]] LabelKind kind() const { return parts().encoding.labels.kind(); }
  [[nodiscard]] const Schema& schema() const { return parts().encoding.schema; }
  /// In sorted order.
  [[nodiscard]] const std::vector<std::string>& tag_names() const {
    return parts().encoding.labels.tag_names();
  }
  [[nodiscard]] Index observation_rows() const { return parts().encoding.inputs.observation_rows; }
  [[nodiscard]] Index label_rows() const { return parts().encoding.labels.label_rows(); }
  /// A full turn in the unit of a label row or an observation row that is an angle; otherwise 0.
  [[nodiscard]] double label_period(Index row) const { return parts().encoding.labels.period(row); }
  [[nodiscard]] double input_period(Index row) const { return parts().encoding.inputs.guards.at(row).period; }
  [[nodiscard]] bool needs_start() const { return parts().encoding.inputs.start_rows > 0; }
  /// How many steps ahead it forecasts.
  [[nodiscard]] Index forecast_steps() const { return std::max<Index>(parts().core.leads() - 1, 0); }
  [[nodiscard]] const Summary& summary() const { return parts().summary; }

  /// Observations have one column a step, and NaN where missing.
  [[nodiscard]] Estimates estimate(Input observations, const Query& query = {}) const {
    return std::move(detail::estimate_sequences(parts(), {&observations, 1}, query).front());
  }

  /// Several sequences at once are much faster than one at a time, with the same results.
  [[nodiscard]] std::vector<Estimates> estimate(const std::vector<Matrix>& sequences,
                                                const Query& query = {}) const {
    const std::vector<detail::SequenceView> views(sequences.begin(), sequences.end());
    return detail::estimate_sequences(parts(), views, query);
  }

  [[nodiscard]] Stream stream(const StreamOptions& options = {}) const {
    return Stream(detail::begin_live({parts_, &parts()}, options));
  }

  static void fields(const BasicModel& self, detail::ArchiveWriter& archive) {
    detail::write_parts(self.parts(), archive);
  }
  static void fields(BasicModel& self, detail::ArchiveReader& archive)
    requires Saveable<Core>
  {
    self.parts_ = detail::read_parts<Core>(archive);
  }

 private:
  std::shared_ptr<const detail::ModelParts<Core>> parts_;
};

/// A trained model that returns labels as they were given: a matrix of values, or a vector of tags.
template <LabelPolicy Policy, Estimator Core>
class SequenceModel : public BasicModel<Core> {
 public:
  using Labels = typename Policy::Labels;

  SequenceModel() = default;
  explicit SequenceModel(BasicModel<Core> model) : BasicModel<Core>(std::move(model)) { validate(); }

  /// Each step's label given the whole sequence.
  [[nodiscard]] Labels smooth(Input observations) const { return labels(this->estimate(observations), 0); }

  /// Each step's label given the observations up to that step.
  [[nodiscard]] Labels filter(Input observations) const { return forecast(observations, 0); }

  /// At each step, the label `lead` steps later given the observations up to that step.
  [[nodiscard]] Labels forecast(Input observations, Index lead) const {
    require(lead >= 0 && lead <= this->forecast_steps(), "the model was trained to forecast ",
            this->forecast_steps(), " steps, not ", lead);
    return labels(this->estimate(observations, {.pass = Pass::causal}), lead);
  }

  void validate() const {
    require(this->kind() == Policy::kind, "it estimates ",
            this->kind() == LabelKind::tags ? "tags, not values" : "values, not tags");
  }

 private:
  [[nodiscard]] Labels labels(Estimates estimates, Index lead) const {
    const Index rows = this->label_rows();
    if constexpr (std::is_same_v<Policy, Values>) {
      return estimates.values.rows() == rows ? std::move(estimates.values)
                                             : Matrix(estimates.values.middleRows(lead * rows, rows));
    } else {
      Labels tags(estimates.steps());
      for (Index t = 0; t < estimates.steps(); ++t) {
        tags[t] = this->tag_names()[estimates.tag(t, lead)];
      }
      return tags;
    }
  }
};

}  // namespace predstate
