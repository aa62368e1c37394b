#pragma once

// `fit` without its compile time. Needs the CMake target `predstate_training`.

#include <string>

#include "cli/training.hpp"

template <predstate::LabelPolicy Policy>
predstate::Model<Policy> fit_quickly(const predstate::Source<Policy>& logs, predstate::Method method,
                                     predstate::FitOptions options = {},
                                     const predstate::AnyModel* earlier = nullptr) {
  options.method = method;
  options.effort = predstate::Effort::quick;
  options.threads = std::max(options.threads, 1);
  return predstate::Model<Policy>(predstate::cli::train(logs, options, earlier));
}
