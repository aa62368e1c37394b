// Table 3 of the SMACH paper: tagging each line of a FAQ as head, question, answer or tail.
//
//     paper_faq FOLDER [--full] [--no-fit] [--no-smach]
//
// The folder holds file00.csv to file47.csv, with the tags in the column `part`.

#include <array>

#include "papers/scope.hpp"
#include "papers/trials.hpp"
#include "predstate/features/random_fourier.hpp"
#include "predstate/learners/forest.hpp"
#include "predstate/learners/linear_svm.hpp"
#include "predstate/learners/mapped.hpp"
#include "predstate/smach/smach.hpp"

namespace ps = predstate;
using ps::Index;
using ps::missing;
using ps::papers::Results;
using ps::papers::Trial;

namespace {

using Files = std::vector<ps::Dataset<ps::Tags>>;

/// The first file of each FAQ, then the number of files. The data do not name the groups: these are inferred
/// from the files' features.
constexpr std::array<Index, 9> group_starts{0, 10, 12, 16, 24, 30, 37, 42, 48};

Files read_files(const std::string& folder) {
  ps::require(!folder.empty(), "name the folder that holds file00.csv to file47.csv");
  Files files;
  for (Index file = 0; file < group_starts.back(); ++file) {
    files.push_back(
        ps::papers::read_tagged({ps::concatenate(folder, "/file", file / 10, file % 10, ".csv")}, "part"));
  }
  return files;
}

/// The paper's protocol: each file in turn trains, and the others of its group test.
std::vector<Trial> within_groups(const Files& files) {
  std::vector<Trial> trials;
  for (std::size_t group = 0; group + 1 < group_starts.size(); ++group) {
    const Index first = group_starts.at(group);
    const Index end = group_starts.at(group + 1);
    for (Index chosen = first; chosen < end; ++chosen) {
      trials.emplace_back(
          files, [&](Index file) { return file == chosen; },
          [&](Index file) { return file >= first && file < end; });
    }
  }
  return trials;
}

std::vector<Trial> ten_folds(const Files& files) {
  std::vector<Trial> trials;
  trials.reserve(10);
  for (Index fold = 0; fold < 10; ++fold) {
    trials.emplace_back(
        files, [&](Index file) { return file % 10 != fold; }, [](Index /*file*/) { return true; });
  }
  return trials;
}

/// The errors of DAgger, and of SMACH-0 with each combiner. `examples` bounds the rows of each step.
std::vector<double> paper_errors(const Trial& trial, Index examples) {
  const ps::Psim psim{
      ps::LinearSvm(), ps::Identity(), {.horizon = 0, .form = ps::Form::paper, .max_examples = examples}};
  const ps::SmachOptions options{.form = ps::Form::paper, .causal = false, .max_examples = 2 * examples};
  const ps::Smach with_svm{psim, ps::Mapped{ps::RandomFourier(), ps::LinearSvm()}, options};
  const ps::Smach with_forest{psim, ps::Forest({.trees = 60, .max_depth = 30}), options};
  const ps::Dataset<ps::Tags> training = trial.training();
  return {trial.error(psim.fit(training)), trial.error(with_svm.fit(training)),
          trial.error(with_forest.fit(training))};
}

void print_table(const Files& files, const ps::papers::Scope& scope) {
  Results table{
      "Table 3: wrong lines, %",
      "method",
      {"paper", "one file a group", "ten folds"},
      {{"DAgger", {7.47}}, {"SMACH-0, RFF-SVM", {5.10}}, {"SMACH-0, forest", {5.01}}, {"fit", {missing}}}};
  for (const std::vector<Trial>& trials : {within_groups(files), ten_folds(files)}) {
    ps::Vector errors = ps::Vector::Constant(4, missing);
    if (!scope.skips_smach) {
      errors.head(3) = ps::papers::mean_errors("DAgger and SMACH-0", trials, [&](const Trial& trial) {
        return paper_errors(trial, scope.full ? ps::detail::default_max_examples : 10'000);
      });
    }
    if (!scope.skips_fit) {
      errors(3) = ps::papers::mean_fit_error(trials);
    }
    for (Index row = 0; row < errors.size(); ++row) {
      table.methods[row].values.push_back(errors(row));
    }
  }
  ps::papers::print(table);
}

}  // namespace

int main(int count, char** words) {
  ps::papers::Scope scope;
  const auto experiment = [&](const std::string& folder) {
    print_table(read_files(folder), scope);
    return std::vector<Results>();
  };
  return ps::papers::run(count, words, "paper_faq", experiment, scope.switches());
}
