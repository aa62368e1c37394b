#pragma once

// Training taggers on some files and testing them on others.

#include <functional>
#include <iostream>
#include <string>
#include <vector>

#include "papers/tagged_logs.hpp"
#include "predstate/automatic/fit.hpp"

namespace predstate::papers {

/// One division of a data set's files.
class Trial {
 public:
  using Choice = std::function<bool(Index file)>;

  /// The files must outlive the trial. A file that `trains` takes is never tested on.
  Trial(const std::vector<Dataset<Tags>>& files, const Choice& trains, const Choice& tests) {
    for (Index file = 0; file < std::ssize(files); ++file) {
      if (trains(file)) {
        training_.push_back(&files[file]);
      } else if (tests(file)) {
        test_.push_back(&files[file]);
      }
    }
  }

  [[nodiscard]] Dataset<Tags> training() const {
    Dataset<Tags> all;
    for (const Dataset<Tags>* file : training_) {
      for (Index sequence = 0; sequence < file->size(); ++sequence) {
        all.add((*file)[sequence].observations, tags_of(*file, sequence));
      }
    }
    return all;
  }

  /// The percentage of wrong tags among all steps of the test files.
  template <Estimator Core>
  [[nodiscard]] double error(const BasicModel<Core>& model, Pass pass = Pass::smoothed) const {
    double wrong = 0;
    double steps = 0;
    for (const Dataset<Tags>* file : test_) {
      std::vector<Matrix> sequences;
      sequences.reserve(file->size());
      for (Index sequence = 0; sequence < file->size(); ++sequence) {
        sequences.push_back((*file)[sequence].observations);
      }
      const std::vector<Estimates> estimates = model.estimate(sequences, {.pass = pass});
      for (Index sequence = 0; sequence < file->size(); ++sequence) {
        const Tags::Labels truth = tags_of(*file, sequence);
        for (Index t = 0; t < std::ssize(truth); ++t) {
          steps += truth[t].empty() ? 0 : 1;
          wrong += truth[t].empty() || truth[t] == model.tag_names()[estimates[sequence].tag(t)] ? 0 : 1;
        }
      }
    }
    return 100 * wrong / steps;
  }

 private:
  std::vector<const Dataset<Tags>*> training_;
  std::vector<const Dataset<Tags>*> test_;
};

/// The mean over trials of the errors that `method` measures. Each trial's go to standard error.
inline Vector mean_errors(const std::string& name, const std::vector<Trial>& trials,
                          const std::function<std::vector<double>(const Trial&)>& method) {
  Vector sum;
  for (std::size_t i = 0; i < trials.size(); ++i) {
    const std::vector<double> measured = method(trials[i]);
    const Vector errors = Vector::Map(measured.data(), std::ssize(measured));
    std::cerr << name << ", trial " << i + 1 << " of " << trials.size() << ": " << errors.transpose() << '\n';
    sum = i == 0 ? errors : sum + errors;
  }
  return sum / static_cast<double>(trials.size());
}

/// Of `predstate::fit` with its defaults.
inline double mean_fit_error(const std::vector<Trial>& trials) {
  return mean_errors("fit", trials,
                     [](const Trial& trial) { return std::vector{trial.error(fit(trial.training()))}; })(0);
}

}  // namespace predstate::papers
