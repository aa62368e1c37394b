#include <set>

#include "expected.hpp"
#include "predstate/automatic/fit_options.hpp"
#include "predstate/automatic/model.hpp"
#include "support/catch.hpp"

namespace {

namespace ps = predstate;
using ps::Matrix;

const std::filesystem::path folder = MODELS_FOLDER;

std::string small_model() { return ps::detail::read_model_file(folder / "version1" / "linear.model"); }

void load(const std::string& bytes) { ps::from_bytes<ps::AnyModel>(bytes); }

template <class Number>
std::string with_number(std::string bytes, std::size_t offset, Number number) {
  std::memcpy(&bytes[offset], &number, sizeof number);
  return bytes;
}

}  // namespace

TEST_CASE("every committed model loads and gives its recorded outputs") {
  std::set<std::string> kinds;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.path().extension() != ".model") {
      continue;
    }
    INFO(entry.path());
    const auto model = ps::load<ps::AnyModel>(entry.path());
    std::ifstream recorded(std::filesystem::path(entry.path()).replace_extension(".txt"));
    const Matrix outputs = outputs_of(model, read_matrix(recorded));
    const Matrix expected = read_matrix(recorded);
    REQUIRE(outputs.size() == expected.size());
    // Networks and random features run in single precision.
    CHECK((outputs - expected).cwiseAbs().maxCoeff<Eigen::PropagateNaN>() < 1e-4);
    kinds.emplace(model.parts().core.first().members().front().rung.kind());
  }
  CHECK(kinds.size() == ps::method_names.size() - 1);
}

TEST_CASE("a model of version 1 is the same after it has been saved anew, without its padding") {
  for (const char* name : {"linear", "correcting", "cfst"}) {
    const auto path = folder / "version1" / (std::string(name) + ".model");
    const auto model = ps::load<ps::AnyModel>(path);
    const std::string bytes = ps::to_bytes(model);
    const Matrix observations = Matrix::Ones(model.observation_rows(), 3);
    CHECK(outputs_of(ps::from_bytes<ps::AnyModel>(bytes), observations) == outputs_of(model, observations));
    CHECK(bytes.size() < std::filesystem::file_size(path));
  }
  // The header, the name, two sizes, and a weight and a bias.
  CHECK(ps::to_bytes(ps::Affine(1, 1)).size() == 24 + 8 + 6 + 16 + 16);
}

TEST_CASE("a network of version 1 is known to correct the linear rung by its weights") {
  const auto bases_in = [](const char* name) {
    const auto model = ps::load<ps::AnyModel>(folder / "version1" / name);
    std::vector<ps::Index> bases;
    for (const auto& member : model.parts().core.first().members()) {
      bases.push_back(member.base);
    }
    return bases;
  };
  CHECK(bases_in("correcting.model") == std::vector<ps::Index>{-1, 0});
  CHECK(bases_in("gated.model") == std::vector<ps::Index>{-1});
}

TEST_CASE("a model that is cut short, or has anything added, is refused") {
  const std::string bytes = small_model();
  for (std::size_t size = 8; size < bytes.size(); size += size < 40 ? 1 : 397) {
    CHECK_THROWS_WITH(load(bytes.substr(0, size)), mentions("cut short"));
  }
  CHECK_THROWS_WITH(load(bytes + '\n'), mentions("bytes instead of"));
  CHECK_THROWS_WITH(load("time,position\n0,1\n"), mentions("not a predstate model"));
}

TEST_CASE("a model with a flipped bit is refused") {
  const std::string bytes = small_model();
  for (std::size_t place = 0; place < bytes.size(); place += place < 40 ? 1 : 397) {
    const auto flipped = static_cast<char>(bytes[place] ^ (1 << place % 8));
    CHECK_THROWS_AS(load(with_number(bytes, place, flipped)), ps::Error);
  }
}

TEST_CASE("a model of a newer version or past the size limit is refused") {
  CHECK_THROWS_WITH(load(with_number(small_model(), 8, ps::format_version + 1)),
                    mentions(ps::concatenate("format version ", ps::format_version + 1)));
  CHECK_THROWS_WITH(load(with_number(small_model(), 16, std::uint64_t{1} << 60U)), mentions("the limit is"));
}

TEST_CASE("a model of another type is refused") {
  CHECK_THROWS_WITH(ps::from_bytes<ps::Model<ps::Tags>>(small_model()), mentions("values, not tags"));
  CHECK_THROWS_WITH(ps::from_bytes<ps::Affine>(small_model()), mentions("another type of model"));
}

TEST_CASE("behind a right checksum, a wrong size is refused or harmless") {
  const std::string body = small_model().substr(ps::detail::header_size);
  int refused = 0;
  for (std::size_t place = 0; place + 8 <= body.size(); ++place) {
    ps::Index old = 0;
    std::memcpy(&old, &body[place], sizeof old);
    if (old < 1 || old > 255) {
      continue;
    }
    for (const ps::Index size : {old - 1, old + 1, ps::Index{-1}, ps::Index{1} << 40}) {
      try {
        const auto model =
            ps::from_bytes<ps::AnyModel>(ps::detail::with_header(with_number(body, place, size)));
        CHECK(outputs_of(model, Matrix::Ones(model.observation_rows(), 3)).cols() == 3);
      } catch (const ps::Error&) {
        ++refused;
      }
    }
  }
  CHECK(refused > 200);
}
