// Table 2 and Figure 4 of the SMACH paper: reading handwritten words.
//
//     paper_ocr FOLDER [--plot FILE] [--full] [--no-fit] [--no-smach] [--predict-pixels]
//
// The folder holds fold0.csv to fold9.csv, with a sequence for each word and the tags in the column `letter`.

#include <algorithm>

#include "papers/scope.hpp"
#include "papers/trials.hpp"
#include "predstate/features/distinct_rows.hpp"
#include "predstate/features/random_fourier.hpp"
#include "predstate/learners/linear_svm.hpp"
#include "predstate/learners/mapped.hpp"
#include "predstate/smach/smach.hpp"

namespace ps = predstate;
using ps::Index;
using ps::missing;
using ps::papers::Results;
using ps::papers::Trial;

namespace {

using Folds = std::vector<ps::Dataset<ps::Tags>>;

constexpr Index fold_count = 10;
constexpr Index letters = 26;
/// The neighbours on each side of a window.
constexpr Index side = 3;

/// Each observation becomes the images of the seven letters around it, blank beyond the word's ends.
ps::Dataset<ps::Tags> with_neighbours(const ps::Dataset<ps::Tags>& words) {
  const Index pixels = words.observation_rows();
  ps::Dataset<ps::Tags> widened;
  for (Index word = 0; word < words.size(); ++word) {
    const Index length = words.length(word);
    ps::Matrix padded = ps::Matrix::Zero(pixels, length + 2 * side);
    padded.middleCols(side, length) = words[word].observations;
    ps::Matrix windows((2 * side + 1) * pixels, length);
    for (Index t = 0; t < length; ++t) {
      windows.col(t) = padded.middleCols(t, 2 * side + 1).reshaped();
    }
    widened.add(std::move(windows), ps::papers::tags_of(words, word));
  }
  return widened;
}

/// What the SVMs see: the roots of the states' probabilities, the pixels, and random Fourier features of the
/// middle image. A kernel on all seven images would hardly find two windows alike.
struct WindowFeatures {
  Index pixels = 0;
  /// The leading rows of each state, which are probabilities.
  Index belief_rows = 0;
  Index state_rows = 0;
  Index size = 0;
  ps::detail::FourierFeatures waves{};

  [[nodiscard]] WindowFeatures fit(const ps::Problem& problem) const {
    const Index states = problem.layout.state_rows;
    WindowFeatures fitted{pixels, std::min(belief_rows, states), states, problem.input_size()};
    fitted.waves = ps::RandomFourier{.count = 1024, .keep_inputs = false}.fit(
        {.training = {fitted.middle_image(problem.training.inputs)}, .seed = problem.seed});
    return fitted;
  }

  [[nodiscard]] Index input_size() const { return size; }
  [[nodiscard]] Index output_size() const { return size + waves.output_size(); }

  void apply(ps::Input inputs, ps::Output outputs, ps::Scratch& scratch) const {
    // These give the three parts about equal norms, so that one cost suits them all.
    constexpr double pixel_gain = 0.03;
    constexpr double belief_gain = 0.5;
    outputs.topRows(size) = pixel_gain * inputs;
    for (const Index first : {Index{0}, state_rows + (2 * side + 1) * pixels}) {
      const Index rows = std::min(belief_rows, size - first);
      outputs.middleRows(first, rows) = belief_gain * inputs.middleRows(first, rows).cwiseMax(0).cwiseSqrt();
    }
    waves.apply(middle_image(inputs), outputs.bottomRows(waves.output_size()), scratch);
  }

  [[nodiscard]] Eigen::Ref<const ps::Matrix> middle_image(ps::Input inputs) const {
    return inputs.middleRows(state_rows + side * pixels, pixels);
  }
};

/// The errors are those of the forward filter alone, then of the smoother.
std::vector<double> paper_errors(const Trial& trial, Index horizon, bool predicts_pixels) {
  const ps::Dataset<ps::Tags> training = trial.training();
  const Index rows = training.observation_rows();
  const ps::Mapped svm{WindowFeatures{rows / (2 * side + 1), letters * (horizon + 1)},
                       ps::LinearSvm({.cost = 1})};
  const ps::Psim psim{svm,
                      ps::DistinctRows(),
                      {.horizon = horizon,
                       .rounds = 2,
                       .form = ps::Form::paper,
                       .max_examples = 50'000,
                       .predicts_observations = predicts_pixels,
                       .pads_windows = true}};
  const auto model = ps::Smach{psim, svm, {.form = ps::Form::paper}}.fit(
      training, {.corpus = {.widest_inputs = rows, .cache_bytes = Index{1} << 30}});
  return {trial.error(model, ps::Pass::causal), trial.error(model)};
}

/// The small setting trains on one fold, and the large one on all the others.
std::vector<Trial> trials_of(const Folds& folds, bool large, Index count) {
  std::vector<Trial> trials;
  trials.reserve(count);
  for (Index chosen = 0; chosen < count; ++chosen) {
    trials.emplace_back(
        folds, [&](Index fold) { return (fold == chosen) != large; }, [](Index /*fold*/) { return true; });
  }
  return trials;
}

struct Settings {
  ps::papers::Scope scope;
  /// Whether the predictive states hold pixels as well as letters.
  bool predicts_pixels = false;
};

/// A column for each horizon from 0 to 3, and rows for PSIM, SMACH and `fit`.
ps::Matrix measure(const Folds& images, const Folds& windows, bool large, const Settings& settings) {
  const Index count = large && !settings.scope.full ? 3 : fold_count;
  ps::Matrix errors = ps::Matrix::Constant(3, 4, missing);
  for (Index k = 0; k < errors.cols() && !settings.scope.skips_smach; ++k) {
    errors.col(k).head(2) = ps::papers::mean_errors(
        ps::concatenate(large ? "large" : "small", ", PSIM-", k, " and SMACH-", k),
        trials_of(windows, large, count),
        [&](const Trial& trial) { return paper_errors(trial, k, settings.predicts_pixels); });
  }
  if (!settings.scope.skips_fit) {
    errors.row(2).setConstant(ps::papers::mean_fit_error(trials_of(images, large, count)));
  }
  return errors;
}

std::vector<Results> experiment(const std::string& folder, const Settings& settings) {
  ps::require(!folder.empty(), "name the folder that holds fold0.csv to fold9.csv");
  Folds images;
  Folds windows;
  for (Index fold = 0; fold < fold_count; ++fold) {
    images.push_back(ps::papers::read_tagged({ps::concatenate(folder, "/fold", fold, ".csv")}, "letter"));
    windows.push_back(with_neighbours(images.back()));
  }
  const auto panel = [&](const std::string& title, bool large, std::vector<Results::Method> published) {
    const ps::Matrix errors = measure(images, windows, large, settings);
    Results results{
        title + ": wrong letters, %", "k (PSIM-0 is DAgger)", {"0", "1", "2", "3"}, std::move(published)};
    Index row = 0;
    for (const char* name : {"PSIM-k", "SMACH-k", "fit"}) {
      const ps::Vector values = errors.row(row++);
      results.methods.push_back({name, {values.begin(), values.end()}});
    }
    return results;
  };
  return {panel("Table 2, small", false,
                {{"PSIM-k, paper", {30.02, 26.11, 23.89, missing}},
                 {"SMACH-k, paper", {missing, 18.41, 16.21, missing}}}),
          panel("Figure 4, large", true, {{"SMACH-k, paper", {missing, missing, missing, 3.5}}})};
}

}  // namespace

int main(int count, char** words) {
  Settings settings;
  ps::papers::Switches switches = settings.scope.switches();
  switches["--predict-pixels"] = &settings.predicts_pixels;
  return ps::papers::run(
      count, words, "paper_ocr", [&](const std::string& folder) { return experiment(folder, settings); },
      switches);
}
