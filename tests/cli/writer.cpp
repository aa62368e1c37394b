#include "cli/logs/writer.hpp"

#include <sys/stat.h>

#include <cmath>

#include "cli/logs/log_reader.hpp"
#include "fixtures.hpp"
#include "support/catch.hpp"

using namespace predstate::cli;

TEST_CASE("text and numbers come back from a written file") {
  const auto [tag, written] = GENERATE(table<std::string, std::string>({{"-1", "-1"},
                                                                        {"+", "+"},
                                                                        {"010", "010"},
                                                                        {"'tis", "'tis"},
                                                                        {"#1", "\"#1\""},
                                                                        {"a,\"b\"", "\"a,\"\"b\"\"\""},
                                                                        {"=1+1", "'=1+1"},
                                                                        {"-A1", "'-A1"},
                                                                        {"@SUM(A1)", "'@SUM(A1)"}}));
  const Scratch scratch;
  CsvWriter writer(scratch.path("out.csv"));
  writer.text("tag");
  writer.text("x");
  writer.end_row();
  writer.text(tag);
  writer.number(5400000.0123);
  writer.number(NAN);
  writer.end_row();
  writer.commit();
  CHECK(scratch.read("out.csv") == "tag,x\n" + written + ",5400000.0123,\n");

  const LogLayout layout{.inputs = {"x"}, .labels = {"tag"}};
  LogReader log(Table(open_bytes(scratch.path("out.csv")), wanted_columns(layout, true)), layout, true);
  REQUIRE(log.next());
  CHECK(log.tag() == tag);
}

TEST_CASE("an output that is not committed leaves the old file whole") {
  const Scratch scratch;
  scratch.write("out.csv", "old");
  {
    OutputFile file(scratch.path("out.csv"));
    file.write("new");
    file.flush();
  }
  CHECK(scratch.read("out.csv") == "old");
  CHECK(scratch.file_count() == 1);
}

TEST_CASE("an output may not be an input under any name") {
  const Scratch scratch;
  scratch.write("log.csv", "");
  std::filesystem::create_symlink("log.csv", scratch.path("link.csv"));
  const Names inputs{scratch.path("log.csv")};
  CHECK_THROWS_WITH(check_output(scratch.path("link.csv"), inputs), mentions("is also an input"));
  CHECK_THROWS_WITH(check_output(scratch.path("no/out.csv"), inputs), mentions("cannot write"));
  CHECK_NOTHROW(check_output(scratch.path("out.csv"), inputs));
}

TEST_CASE("a link to a file that is not there yet stays a link") {
  const Scratch scratch;
  std::filesystem::create_symlink("target", scratch.path("link"));
  predstate::detail::ReplacementFile file(scratch.path("link"));
  file.write("new");
  file.commit();
  CHECK(std::filesystem::is_symlink(scratch.path("link")));
  CHECK(scratch.read("target") == "new");

  std::filesystem::create_symlink("loop", scratch.path("loop"));
  CHECK_THROWS_WITH(predstate::detail::ReplacementFile(scratch.path("loop")), mentions("form a loop"));
}

TEST_CASE("a replaced file keeps its owner") {
  const Scratch scratch;
  scratch.write("file", "old");
  if (chown(scratch.path("file").c_str(), 1234, 5678) != 0) {
    mark_skipped("only root can give a file to another user");
    return;
  }
  predstate::detail::ReplacementFile(scratch.path("file")).commit();
  struct stat replaced{};
  REQUIRE(stat(scratch.path("file").c_str(), &replaced) == 0);
  CHECK(replaced.st_size == 0);
  CHECK(replaced.st_uid == 1234);
  CHECK(replaced.st_gid == 5678);
}
