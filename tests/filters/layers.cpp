#include "gradient.hpp"
#include "predstate/filters/gated/train/network.hpp"

namespace layers {
namespace {

using namespace ps::detail;
using In = ps::InputOf<float>;
using Out = ps::OutputOf<float>;

// Each kind of layer, from 16 rows to 16 rows.
constexpr Index rows = unit_block;
const Packing ragged_lanes{{7, 7, 4, 1}};

template <class Layer>
struct Holding {
  Layer layer;
  static void fields(auto& self, auto& archive) { archive(self.layer); }
};

struct OneDense : Holding<Dense> {
  explicit OneDense(ps::Random& random) : Holding{random_dense(rows, rows, 1, random)} {}
  void forward(In inputs, Out outputs, Backpropagation& context) const {
    dense(layer, inputs, outputs, context);
  }
};

/// It works in place, so on the outputs of another layer.
struct Gelu : Holding<Dense> {
  explicit Gelu(ps::Random& random) : Holding{random_dense(rows, rows, 1, random)} {}
  void forward(In inputs, Out outputs, Backpropagation& context) const {
    dense(layer, inputs, outputs, context);
    gelu(outputs, context);
  }
};

struct DroppedBranch : Holding<Dense> {
  explicit DroppedBranch(ps::Random& random) : Holding{random_dense(rows, rows, 1, random)} {}
  Dropout dropout{0.3, rows, ps::Random(1)};
  void forward(In inputs, Out outputs, Backpropagation& context) const {
    const Out copy = branch(inputs, context);
    dropout.forward(copy, ps::Random(2), context);
    dense(layer, copy, outputs, context);
  }
};

struct TwoHiddenLayers : Holding<ps::Perceptron> {
  explicit TwoHiddenLayers(ps::Random& random)
      : Holding{random_perceptron(rows, {16, 32}, rows, {}, random)} {}
  void forward(In inputs, Out outputs, Backpropagation& context) const {
    layer.forward(inputs, outputs, context);
  }
};

struct Encoder : Holding<GatedFront> {
  explicit Encoder(ps::Random& random)
      : Holding{{random_dense(rows, rows, 1, random), /*keeps_inputs=*/false}} {}
  void forward(In inputs, Out outputs, Backpropagation& context) const {
    layer.forward(inputs, outputs, context);
  }
};

template <ps::Direction Way, Index Restart>
struct GatedCell : Holding<GatedFilter> {
  explicit GatedCell(ps::Random& random) : Holding{random_gated_filter(rows, rows, rows, 8, random)} {}
  void forward(In inputs, Out outputs, Backpropagation& context) const {
    unroll(layer, {ragged_lanes, Way, Restart}, inputs, outputs, context);
  }
};
using ForwardCell = GatedCell<ps::Direction::forward, 0>;
using RestartedBackwardCell = GatedCell<ps::Direction::backward, 3>;

/// The gradient of a layer in front shows whether the slopes of the inputs are right.
template <class Layer>
struct BehindDense {
  Dense front;
  Layer tested;
  static void fields(auto& self, auto& archive) { archive(self.front, self.tested); }
};

TEMPLATE_TEST_CASE("a layer's gradient matches finite differences", "", OneDense, Gelu, DroppedBranch,
                   TwoHiddenLayers, Encoder, ForwardCell, RestartedBackwardCell) {
  ps::Random random(5);
  const Index columns = ragged_lanes.columns();
  const Floats inputs = random.normal(3, columns).cast<float>();
  const Matrix loss_weights = random.normal(rows, columns);
  BehindDense<TestType> network{random_dense(rows, 3, 0.5, random), TestType(random)};
  shake(network, random);
  check_gradient(network, [&](Backpropagation& context) {
    const Out hidden = context.buffer(rows, columns);
    const Out outputs = context.buffer(rows, columns);
    dense(network.front, inputs, hidden, context);
    network.tested.forward(hidden, outputs, context);
    context.slopes(outputs) = loss_weights.cast<float>();
    return loss_weights.cwiseProduct(outputs.cast<double>()).sum();
  });
}

TEST_CASE("rows that depend on no parameter have no slopes") {
  ps::Random random(6);
  GatedFront front{random_dense(rows, 3, 1, random)};
  const Floats inputs = Floats::Ones(3, 2);
  const Parameters parameters(&front);
  Backpropagation context(parameters);
  const Out outputs = context.buffer(rows + 3, 2);
  front.forward(inputs, outputs, context);
  CHECK(context.slopes(outputs).rows() == rows);
  CHECK(context.slopes(inputs).rows() == 0);
}

}  // namespace
}  // namespace layers
