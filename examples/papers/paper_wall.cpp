// The experiment of Recasens and Quattoni's poster: from a robot's sonar readings to its actions, by the CFST
// with each feature function and by the FST on discretised inputs.
//
//     paper_wall [FOLDER] [--plot FILE]
//
// The folder holds train.csv and test.csv, with the tags in the column `action`. Without one, the data come
// from a simulated hidden Markov model.

#include "papers/results.hpp"
#include "papers/tagged_logs.hpp"
#include "predstate/spectral/discrete.hpp"
#include "robots/hidden_markov.hpp"

namespace ps = predstate;
using ps::Index;
using ps::papers::Results;

namespace {

struct Task {
  ps::Dataset<ps::Tags> training;
  ps::Dataset<ps::Tags> test;
};

/// 0 states are chosen on held-out steps, as all other settings are.
struct Size {
  Index features;
  Index states;
};

template <ps::Distance D>
auto poster(Size size) {
  return ps::Cfst{ps::RbfCentres<D>(size.features, {.shape = ps::CentreShape::plain, .by_tag = false}),
                  {.states = size.states, .form = ps::SpectralForm::poster}};
}

Results compare(const Task& task, const std::string& varied, const std::vector<Size>& sizes,
                Index Size::* shown) {
  Results results{"tag error, %", varied, {}};
  for (const Size& size : sizes) {
    results.columns.push_back(std::to_string(size.*shown));
  }
  const auto add = [&](const std::string& name, const auto& trainer_of) {
    results.methods.push_back({name, {}});
    for (const Size& size : sizes) {
      results.methods.back().values.push_back(
          ps::papers::smoothing_error(task.test, trainer_of(size).fit(task.training)));
    }
  };
  add("FST, discretised", [](Size size) { return ps::discrete_fst(size.features, size.states); });
  add("CFST, Euclidean", poster<ps::Euclidean>);
  add("CFST, Manhattan", poster<ps::Manhattan>);
  add("CFST, cosine", poster<ps::Cosine>);
  add("CFST, converging form",
      [](Size size) { return ps::Cfst{ps::RbfCentres{size.features}, {.states = size.states}}; });
  return results;
}

std::vector<Results> experiment(const std::string& folder) {
  const ps::robots::HiddenMarkov system;
  const auto read = [&](const char* file) { return ps::papers::read_tagged({folder + file}, "action"); };
  const Task task = folder.empty() ? Task{system.simulate(80, 100, 1), system.simulate(100, 100, 2)}
                                   : Task{read("/train.csv"), read("/test.csv")};
  std::vector panels{
      compare(task, "states, with 100 features", {{100, 2}, {100, 4}, {100, 8}, {100, 16}, {100, 32}},
              &Size::states),
      compare(task, "features, with chosen states", {{10, 0}, {30, 0}, {100, 0}, {400, 0}}, &Size::features)};
  if (folder.empty()) {
    const double least = ps::papers::smoothing_error(task.test, system);
    for (Results& results : panels) {
      results.methods.push_back({"true model", std::vector(results.columns.size(), least)});
    }
  }
  return panels;
}

}  // namespace

int main(int count, char** words) { return ps::papers::run(count, words, "paper_wall", experiment); }
