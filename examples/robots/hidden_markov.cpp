#include "robots/hidden_markov.hpp"

#include <cmath>
#include <numbers>
#include <utility>

namespace predstate::robots {

HiddenMarkov::HiddenMarkov() : transitions_(Matrix::Constant(states, states, 0.005)), means_(2, states) {
  for (Index state = 0; state < states; ++state) {
    transitions_(state, state) += 0.72;
    transitions_((state + 1) % states, state) += 0.25;
    const Index sixths = tag_of(state) + 3 * (state % 2);
    const double angle = std::numbers::pi / 3 * static_cast<double>(sixths);
    means_.col(state) << std::cos(angle), std::sin(angle);
  }
}

Dataset<Tags> HiddenMarkov::simulate(Index sequences, Index steps, std::uint64_t seed) const {
  Random random(seed);
  Dataset<Tags> logs;
  while (logs.size() < sequences) {
    Matrix observations = deviation * random.normal(2, steps);
    Tags::Labels tags;
    for (Index t = 0, state = random.below(states); t < steps; ++t) {
      observations.col(t) += means_.col(state);
      tags.push_back(name(tag_of(state)));
      state = draw(transitions_.col(state), random);
    }
    logs.add(std::move(observations), std::move(tags));
  }
  return logs;
}

Tags::Labels HiddenMarkov::smooth(const Matrix& observations) const {
  const Index steps = observations.cols();
  Matrix likelihoods(states, steps);
  Matrix filtered(states, steps);
  Vector message = Vector::Ones(states);
  for (Index t = 0; t < steps; ++t) {
    const Vector squares = (means_.colwise() - observations.col(t)).colwise().squaredNorm();
    likelihoods.col(t) = (squares / (-2 * deviation * deviation)).array().exp();
    filtered.col(t) = message.cwiseProduct(likelihoods.col(t)).normalized();
    message = transitions_.lazyProduct(filtered.col(t));
  }
  Tags::Labels tags(steps);
  message.setOnes();
  for (Index t = steps - 1; t >= 0; --t) {
    const Vector posterior = filtered.col(t).cwiseProduct(message);
    Index best = 0;
    Matrix::Map(posterior.data(), 2, states / 2).colwise().sum().maxCoeff(&best);
    tags[t] = name(best);
    const Vector seen = message.cwiseProduct(likelihoods.col(t)).normalized();
    message = transitions_.transpose().lazyProduct(seen);
  }
  return tags;
}

Index HiddenMarkov::draw(const Vector& probabilities, Random& random) {
  Index place = 0;
  for (double rest = random.uniform(); place + 1 < probabilities.size() && rest >= probabilities(place);) {
    rest -= probabilities(place++);
  }
  return place;
}

}  // namespace predstate::robots
