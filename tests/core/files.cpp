#include <random>

#include "predstate/core/model_file.hpp"
#include "support/catch.hpp"
#include "support/simulated.hpp"

namespace {

struct Sample {
  static constexpr std::string_view saved_name = "s";

  std::int32_t number = 0;
  std::optional<bool> flag;
  std::variant<double, std::string> choice;
  std::vector<Eigen::MatrixXf> matrices;

  static void fields(auto& self, auto& archive) {
    archive(self.number, self.flag, self.choice, self.matrices);
  }
  void validate() const { ps::require(number >= 0, "its number is negative"); }
};

/// A new folder, removed at the end of the scope.
struct Folder {
  std::filesystem::path path =
      std::filesystem::temp_directory_path() / ps::concatenate("predstate-test-", std::random_device()());

  Folder() { create_directory(path); }
  Folder(const Folder&) = delete;
  ~Folder() { remove_all(path); }

  [[nodiscard]] Index files() const { return std::distance(std::filesystem::directory_iterator(path), {}); }
};

}  // namespace

TEST_CASE("a file has the documented bytes") {
  using namespace std::string_literals;
  const std::string bytes = ps::to_bytes(Sample{258, true, "ab", {Eigen::MatrixXf{{1, -2}}}});
  const auto count = [](char n) { return n + std::string(7, '\0'); };
  const std::string body = count(1) + "s" + "\2\1\0\0"s + "\1\1" + count(1) + count(2) + "ab" + count(1) +
                           count(1) + count(2) + "\0\0\x80\x3f\0\0\0\xc0"s;
  CHECK(bytes.substr(0, 12) == "PREDSTAT\2\0\0\0"s);
  CHECK(bytes.substr(16) == count(static_cast<char>(body.size())) + body);
  CHECK(ps::detail::checksum("123456789") == 0xcbf43926U);
  CHECK(ps::to_bytes(ps::from_bytes<Sample>(bytes)) == bytes);
}

TEST_CASE("a loaded object is validated") {
  CHECK_THROWS_WITH(ps::from_bytes<Sample>(ps::to_bytes(Sample{-1})),
                    mentions("cannot be used: its number is negative"));
}

TEST_CASE("saving replaces a file only once the new one is whole") {
  const Folder folder;
  const auto path = folder.path / "a.model";
  ps::save(Sample{1}, path);
  permissions(path, std::filesystem::perms::owner_read | std::filesystem::perms::owner_write);
  {
    ps::detail::ReplacementFile abandoned(path);
    abandoned.write("half a model");
    abandoned.flush();
    CHECK(ps::load<Sample>(path).number == 1);
  }
  CHECK(folder.files() == 1);

  create_symlink(path, folder.path / "link");
  ps::save(Sample{2}, folder.path / "link");
  CHECK(ps::load<Sample>(path).number == 2);
  CHECK((status(path).permissions() & std::filesystem::perms::others_read) == std::filesystem::perms::none);
  CHECK(folder.files() == 2);
}

TEST_CASE("a file that cannot be read or written is named with the cause") {
  const Folder folder;
  CHECK_THROWS_WITH(ps::load<Sample>(folder.path / "absent"), mentions("absent: cannot read: No such file"));
  CHECK_THROWS_WITH(ps::load<Sample>(folder.path), mentions("cannot read"));
  CHECK_THROWS_WITH(ps::save(Sample{}, folder.path / "absent" / "a"),
                    mentions("a: cannot write: No such file"));
  CHECK_THROWS_WITH(ps::save(Sample{}, folder.path), mentions("cannot write"));
  std::ofstream(folder.path / "empty").flush();
  CHECK_THROWS_WITH(ps::load<Sample>(folder.path / "empty"), mentions("empty: not a predstate model"));

  ps::detail::ReplacementFile overtaken(folder.path / "taken");
  create_directory(folder.path / "taken");
  CHECK_THROWS_AS(overtaken.commit(), ps::Error);
}
