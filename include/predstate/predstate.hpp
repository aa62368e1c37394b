#pragma once

// The whole library. A program that only runs a saved model needs just "predstate/automatic/model.hpp".

#include "predstate/automatic/fit.hpp"
#include "predstate/core/dataset.hpp"
#include "predstate/features/bilinear.hpp"
#include "predstate/features/distinct_rows.hpp"
#include "predstate/features/moments.hpp"
#include "predstate/features/one_hot.hpp"
#include "predstate/features/random_fourier.hpp"
#include "predstate/features/sketch.hpp"
#include "predstate/filters/gated/gated_smach.hpp"
#include "predstate/filters/state_space/state_space.hpp"
#include "predstate/learners/boosted_trees.hpp"
#include "predstate/learners/forest.hpp"
#include "predstate/learners/kernel_ridge.hpp"
#include "predstate/learners/linear_svm.hpp"
#include "predstate/learners/mapped.hpp"
#include "predstate/learners/network.hpp"
#include "predstate/learners/softmax.hpp"
#include "predstate/smach/smach.hpp"
#include "predstate/spectral/cfst.hpp"
#include "predstate/spectral/discrete.hpp"
