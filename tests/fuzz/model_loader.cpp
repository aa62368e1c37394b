// Any bytes behind a right checksum must either give a model that runs, or be refused with an `Error`.
//
//     fuzz_model_loader -max_total_time=600 NEW_CORPUS_FOLDER tests/models/version1

#include <cstdint>
#include <cstdlib>

#include "predstate/automatic/model.hpp"
#include "predstate/core/random.hpp"

namespace {

using namespace predstate;

void run(const AnyModel& model) {
  Matrix observations = Matrix::Ones(model.observation_rows(), 5);
  observations.col(2).setConstant(missing);
  observations(0, 3) = missing;
  const Vector start = Vector::Zero(model.needs_start() ? model.label_rows() : 0);
  const Estimates smoothed =
      model.estimate(observations, {.uncertainty = true, .threads = 1, .starts = start});
  if (model.kind() == LabelKind::tags &&
      model.tag_names().size() <= static_cast<std::size_t>(smoothed.tag())) {
    std::abort();
  }
  for (const Index lag : {1, 0}) {
    auto stream = model.stream({.lag = lag, .uncertainty = true, .start = start});
    stream.push(observations.col(3));
    stream.finish();
  }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* bytes, std::size_t size, std::size_t room);

/// Most of a model is weights, where a change tests nothing. So most changes go to what looks like a size.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* bytes, std::size_t size, std::size_t room,
                                               unsigned seed) {
  Random random(seed);
  std::vector<std::size_t> places;
  Index number = 0;
  for (std::size_t place = 0; place + 32 <= size; ++place) {
    std::memcpy(&number, bytes + place, sizeof number);
    if (number > 0 && number < 256) {
      places.push_back(place);
    }
  }
  if (places.empty() || random.below(8) == 0) {
    return LLVMFuzzerMutate(bytes, size, room);
  }
  std::uint8_t* chosen = bytes + places[random.below(std::ssize(places))];
  if (random.below(2) == 0) {
    LLVMFuzzerMutate(chosen, 32, 32);
    return size;
  }
  std::memcpy(&number, chosen, sizeof number);
  const std::array<Index, 6> others{0,          number - 1, number + 1,
                                    2 * number, -number,    Index{1} << random.below(63)};
  std::memcpy(chosen, &others[random.below(others.size())], sizeof number);
  return size;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  const std::string_view file(reinterpret_cast<const char*>(bytes), size);
  try {
    detail::check_header(file, size);
  } catch (const Error&) {
    // The body is read all the same.
  }
  try {
    AnyModel model;
    detail::ArchiveReader(file.substr(std::min(size, detail::header_size)))(model);
    run(model);
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
// NOLINTEND(readability-identifier-naming)
