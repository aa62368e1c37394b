#pragma once

#include <array>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <numbers>
#include <string>
#include <vector>

#include "predstate/core/error.hpp"
#include "predstate/core/limits.hpp"
#include "predstate/core/matrix.hpp"
#include "predstate/detail/deferred.hpp"

// How earlier format versions laid out the types whose `fields` have changed since. Each `read` is a
// template, so that this file needs only the types' names. A type with private members befriends the
// version.

namespace predstate {

struct Schema;
class TreeEnsemble;
struct RungSummary;
struct Summary;

namespace detail {

inline constexpr std::uint32_t current_version = 2;

template <class Version, class T, class Reader>
inline constexpr bool changed_after = requires(T& value, Reader& reader) { Version::read(value, reader); };

template <class Number>
class AffineOf;
template <class D>
class Centres;
struct Tree;

struct InputEncoder;
class LabelCoder;
class Ladder;
class ValueCodec;
class AngleCodec;
class TagCodec;

struct Version1 {
  /// Rows were padded to whole vectors.
  template <class Number>
  static void read(AffineOf<Number>& affine, auto& archive) {
    Index outputs = 0;
    MatrixOf<Number> padded;
    archive(outputs, padded);
    require(outputs >= 0 && outputs <= padded.rows(), "an affine map has the wrong shape");
    affine = AffineOf<Number>::from_parameters(padded.topRows(outputs));
  }

  /// The squared norms were padded, and the points were there a second time, as rows.
  template <class D>
  static void read(Centres<D>& centres, auto& archive) {
    archive(centres.distance_, centres.origin_, centres.points_, centres.rows_, centres.squares_);
    require(centres.squares_.size() >= centres.count(), "a set of centres has the wrong shape");
    centres.lay_out(centres.squares_.head(centres.count()));
  }

  /// Each tree had its own splits and leaves.
  template <class OneTree = Tree>
  static void read(std::same_as<TreeEnsemble> auto& ensemble, auto& archive) {
    std::vector<OneTree> trees;
    ensemble = {};
    archive(ensemble.inputs_, ensemble.used_, ensemble.base_, trees, ensemble.link_);
    ensemble.take(trees);
  }

  static void read(std::same_as<Schema> auto& schema, auto& archive) {
    archive(schema.input_names, schema.label_names, schema.angles, schema.input_angles, schema.clock,
            schema.categorical, schema.note);
  }

  static void read(std::same_as<RungSummary> auto& rung, auto& archive) {
    archive(rung.name, rung.error, rung.causal_error, rung.weight, rung.causal_weight, rung.rounds);
  }

  static void read(std::same_as<Summary> auto& summary, auto& archive) {
    archive(summary.sequences, summary.steps, summary.held_out_steps, summary.error, summary.causal_error,
            summary.rungs, summary.stopped_early);
  }

  /// A model had no fingerprints.
  template <class Parts>
    requires requires(Parts& parts) { parts.trained_on; }
  static void read(Parts& parts, auto& archive) {
    archive(parts.encoding, parts.core, parts.confidence, parts.summary);
  }

  /// One predictor gave all rows.
  template <class Stack>
    requires requires { typename Stack::StackedPart; }
  static void read(Stack& stack, auto& archive) {
    archive(stack.parts.emplace_back());
  }

  /// Each channel had one limit, on its standardised jumps, and 500 times as much room at the first step.
  template <std::same_as<InputEncoder> Encoder>
  static void read(Encoder& encoder, auto& archive) {
    std::vector<Channel> channels;
    archive(encoder.observation_rows, channels, encoder.categories, encoder.start_rows, encoder.forward,
            encoder.backward, encoder.projection);
    require(encoder.observation_rows > 0 && encoder.observation_rows <= max_channels,
            "its inputs are described wrongly");
    encoder.guards.resize(encoder.observation_rows);
    for (const Channel& old : channels) {
      require(old.row >= 0 && old.row < encoder.observation_rows, "its inputs are described wrongly");
      encoder.channels.push_back(
          {old.row, old.reading, 1.0, old.mean, old.gain, old.flagged, old.comes_and_goes});
      const auto& channel = encoder.channels.back();
      auto& guard = encoder.guards[old.row];
      if (channel.reading == channel.cosine || channel.reading == channel.sine) {
        guard.period = 2 * std::numbers::pi;
      } else if (old.gain > 0) {
        guard.jump = old.largest_jump / old.gain;
        guard.low = old.mean - 500.0 / 3 * guard.jump;
        guard.high = old.mean + 500.0 / 3 * guard.jump;
      }
    }
  }

  /// Labels were all tags, or numbers and angles in radians.
  template <std::same_as<LabelCoder> Coder>
  static void read(Coder& coder, auto& archive) {
    int kind = 0;
    std::vector<Value> values;
    std::vector<std::string> tags;
    std::vector<double> weights;
    archive(kind, values, tags, weights);
    typename Coder::Groups groups;
    for (const Value& value : values) {
      constexpr double turn = 2 * std::numbers::pi;
      const Index row = std::ssize(groups);
      if (value.is_angle) {
        groups.push_back(
            {{row}, Deferred<AngleCodec, Coder>(turn, -turn / 2, value.mean, value.sine_mean, value.scale)});
      } else {
        groups.push_back({{row}, Deferred<ValueCodec, Coder>(value.mean, value.scale)});
      }
    }
    if (!tags.empty()) {
      const Deferred<TagCodec, Coder> codec(tags, weights);
      codec.validate();
      groups.push_back({{0}, codec});
    }
    coder = Coder(groups);
  }

  /// Rungs were numbered. Networks that correct the linear rung came last, and raised the sum of the weights
  /// above 1.
  template <std::same_as<Ladder> Rungs>
  static void read(Rungs& ladder, auto& archive) {
    static constexpr std::array kinds{"linear", "bilinear", "kernel", "gated", "trees", "cfst"};
    using Sum = std::remove_cvref_t<decltype(ladder.first())>;
    std::vector<typename Sum::Member> members;
    std::vector<double> shares;
    double excess = -2;
    Index count = 0;
    for (archive(count); count > 0; --count) {
      Index kind = 0;
      Vector smoothed;
      Vector causal;
      archive(kind);
      require(kind >= 0 && kind < std::ssize(kinds), "it holds an unknown kind of rung");
      auto rung = read_rung(archive, kinds[kind]);
      archive(smoothed, causal);
      require(smoothed.size() > 0 && causal.size() > 0, "a rung has no weights");
      members.push_back({rung,
                         {{smoothed.data(), smoothed.data() + smoothed.size()},
                          {causal.data(), causal.data() + causal.size()}}});
      shares.push_back(smoothed.mean() + causal.mean());
      excess += shares.back();
    }
    for (Index i = std::ssize(members) - 1; i > 0 && excess > 1e-6 && members.front().rung.kind() == "linear";
         --i) {
      if (members[i].rung.kind() == "gated") {
        members[i].base = 0;
        excess -= shares[i];
      }
    }
    ladder = Rungs(Sum(members));
  }

 private:
  struct Channel {
    Index row = 0;
    unsigned char reading = 0;
    double mean = 0;
    double gain = 0;
    double largest_jump = 0;
    bool flagged = false;
    bool comes_and_goes = false;

    static void fields(auto& self, auto& archive) {
      archive(self.row, self.reading, self.mean, self.gain, self.largest_jump, self.flagged,
              self.comes_and_goes);
    }
  };

  struct Value {
    bool is_angle = false;
    double mean = 0;
    double sine_mean = 0;
    double scale = 0;

    static void fields(auto& self, auto& archive) {
      archive(self.is_angle, self.mean, self.sine_mean, self.scale);
    }
  };
};

}  // namespace detail

}  // namespace predstate
