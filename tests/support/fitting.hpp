#pragma once

#include <string>

#include "predstate/automatic/fit.hpp"

template <predstate::LabelPolicy Policy>
predstate::Model<Policy> fit_quickly(const predstate::Source<Policy>& logs, predstate::Method method,
                                     predstate::FitOptions options = {},
                                     const predstate::AnyModel* earlier = nullptr) {
  options.method = method;
  options.effort = predstate::Effort::quick;
  options.threads = std::max(options.threads, 1);
  return earlier != nullptr ? predstate::refit(*earlier, logs, options) : predstate::fit(logs, options);
}
