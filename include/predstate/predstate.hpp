#pragma once

// The whole library. A program that only runs a saved model needs just "predstate/automatic/model.hpp".

#include "predstate/automatic/fit.hpp"
#include "predstate/core/dataset.hpp"
#include "predstate/features/distinct_rows.hpp"
#include "predstate/features/moments.hpp"
#include "predstate/features/one_hot.hpp"
#include "predstate/learners/forest.hpp"
#include "predstate/learners/kernel_ridge.hpp"
#include "predstate/learners/linear_svm.hpp"
#include "predstate/learners/network.hpp"
#include "predstate/learners/softmax.hpp"
#include "predstate/spectral/discrete.hpp"
