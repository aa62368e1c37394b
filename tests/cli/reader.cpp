#include <cmath>

#include "cli/logs/dates.hpp"
#include "fixtures.hpp"
#include "parsed.hpp"
#include "support/catch.hpp"

namespace {

const std::string clean_log = "sequence,a,b,y\n1,0.5,-2,1.25\n1,,3,2.5\n2,1500,4,3\n";
const std::string clean_steps = "a b | 0.5 -2 = 1.25; nan 3 = 2.5;| 1500 4 = 3;";

}  // namespace

TEST_CASE("logs from loggers and spreadsheets read like the clean one") {
  const std::string log = GENERATE(
      as<std::string>{}, clean_log, "sequence,a,b,y\r1,0.5,-2,1.25\r1,,3,2.5\r2,1500,4,3"s,
      "\uFEFFSequence,A,B,Y\r\n1,0.5,-2,1.25\r\n\r\n1,#N/A,3,2.5\r\n,,,\r\n2,1500,4,3\r\n\r\n"s,
      "sep=;\nsequence;a;b;y;;\n1;0,5;-2;1,25;;\n1;;3;2,5;;\n2;1500;4;3;;\n;;;;;\n"s,
      "sequence\ta\tb\ty\n1\t0,5\t-2\t1,25\n1\t\t3\t2,5\n2\t1500\t4\t3\n"s,
      "sequence | a | b | y\n1 | .5 | \u22122 | +1.25\n1 | ? | 3 | 2.5\n2 | 1.5E+003 | 4 | 3\n"s,
      "# y of carts\n#  sequence  a \t b  y\n  1  0.5  -2  1.25\n1 nan 3 2.5\n# lost y\n2\t1500 4 3 \n"s,
      "The y log\nRun,7\n\"open\n\nsequence,a,b,y\n# y in metres\n1,0.5,-2,1.25\n1,NULL,3,2.5\n2,1500,4,3\n"s,
      "sequence,a,b,y\n,[m],\xB0\x43,m/s^2\n1,0.5,-2,1.25\n1,-,3,2.5\n2,1500,4,3\n"s,
      "sequence,a,b,y\n-,-,,-\n1,0.5,-2,1.25\n1,,3,2.5\n2,1500,4,3\n"s,
      ",sequence,a,b,y\n0,1,0.5,-2,1.25\n1,1,,3,2.5\n2,2,1500,4,3\n"s,
      "\"sequence\" \"a\" \"b\" \"y\"\n\"1\" 1 0.5 -2 1.25\n\"2\" 1 NA 3 2.5\n\"3\" 2 1500 4 3\n"s,
      "sequence,a,b,y\n1,1,0.5,-2,1.25\n2,1,NA,3,2.5\n3,2,1500,4,3\n"s,
      "sequence,a,b,y\n\"x\ny\",\"0,5\",\"-2\",\"1,25\",\n\"x\ny\",\"\",3,\"2,5\",\nz,1500,4,3,\n"s,
      "%Time (s),when,sequence,a,b,y\n0,3/9/2017 5:59 PM,1,0.5,-2,1.25\n1,,1,,3,2.5\n2,,2,1500,4,3\n"s);
  CAPTURE(log);
  CHECK(parsed(log) == clean_steps);
}

TEST_CASE("a bad log is refused with file, line and cause") {
  const auto [log, message] = GENERATE(table<std::string, std::string>({
      {"", "line 1: the file holds no table"},
      {"a,y\n", "line 1: the header has no rows"},
      {"Title\na,b\n1,2\n", "line 2: no column \"y\" among \"a\", \"b\""},
      {"y,a,y\n1,2,3\n", "line 1: columns 1 and 3 are both named \"y\""},
      {"a,a,y\n1,2,3\n", "line 1: columns 1 and 2 are both named \"a\""},
      {"time,y\n1,2\n", "line 1: none of"},
      {"a,b,y\n1,2,3\n1,2\n", "line 3: 2 fields, but the header on line 1 has 3"},
      {"a,b,y\n5,2\n1,2,3\na,b,y\n1,2,3\n", "line 2: 2 fields"},
      {"a,y\n1,2,3\n1,2,3\n", "line 3: the first row has one field more"},
      {"a,y\n1,2\n1,2,3\n", "line 3: 3 fields"},
      {"a,y\n1,2\n-inf,3\n", "line 3: column \"a\" holds \"-inf\", which is infinite"},
      {"a,y\n1,2\n1e999,3\n", "line 3: column \"a\" holds \"1e999\""},
      {"a,y\nERR,2\n", "line 2: column \"a\" holds \"ERR\", which is not a number"},
      {"a,y\n1,2.5\n1,ERR\n", "line 3: \"ERR\" is a word"},
      {"a,y\n1,2\na,y\n", "line 3: the header is repeated"},
      {"a,y\n1,2\n\"1,2\n1,2\n", R"(line 3: column "a" holds ""1")"},
      {"a;y\n1,5;2\n1.5;2\n", "line 3: \"1,5\" on line 2 has a comma"},
      {"a\ty\n987\t2\n1,234\t2\n", "line 3: the comma in \"1,234\" could mark decimals or thousands"},
      {"a,y\n1,2\n#1,2\n", "line 3: \"#1\" could start a comment or a row"},
      {"# a b y\n# y in metres\n1 2 3\n", "line 1: this line or line 2 could be the header"},
      {"sequence,a,y\n1,1,2\n2,1,2\n1,1,2\n", "line 4: sequence \"1\" comes back"},
      {"sequence,a,y\n1,1,2\n,1,2\n", "line 3: the sequence column \"sequence\" is empty"},
      {"\xFF\xFE\x61\0,\0y\0"s, "line 1: a zero byte: this is not UTF-8"},
      {"a,y\n1,Z\xFCrich\n", "line 2: \"Z?rich\" is not UTF-8"},
  }));
  CAPTURE(log);
  CHECK_THROWS_WITH(parsed(log), mentions("log.csv, " + message));
}

TEST_CASE("logs past the limits are refused") {
  CHECK_THROWS_WITH(parsed("a,y\n" + std::string(max_line_bytes + 1, '1')),
                    mentions("line 2: the line is longer"));
  CHECK_THROWS_WITH(parsed(std::string(max_columns, ',') + "y\n"), mentions("20001 columns"));
  std::string names = "a,y\n";
  for (int row = 0; row < 2000; ++row) {
    names += "1,name" + std::to_string(row) + "\n";
  }
  CHECK_THROWS_WITH(parsed(names), mentions("line 1002: the label column has more than 1000 different tags"));
  CHECK_THROWS_WITH(parsed(names, {.labels = {"a"}, .categorical = {"y"}}), mentions("1000 categories"));
}

TEST_CASE("words, and 0 and 1 alone, are tags") {
  CHECK(parsed("a,y\n1,10\n2,010\n3,Zürich\n4,NA\n5,-\n") ==
        "a | 1 = <10>; 2 = <010>; 3 = <Zürich>; 4 = nan; 5 = <->;");
  CHECK(parsed("a,y\n1,0\n2,1.0\n3,1\n4,?\n") == "a | 1 = <0>; 2 = <1>; 3 = <1>; 4 = <>;");
  CHECK(parsed("a,y\n1,0\n2,2\n") == "a | 1 = 0; 2 = 2;");
  CHECK(parsed("a,y\n1,0.5\n2,2\n", {.labels = {"y"}}, LabelHint::tags) == "a | 1 = <0.5>; 2 = <2>;");
  CHECK(parsed("sequence,a,y\nrun,,walk\nrun,1,'=sit\n") == "a | nan = <walk>; 1 = <=sit>;");
}

TEST_CASE("options choose the columns and what is missing") {
  const std::string log = "time,run,v,V,note,y\n0,p,-200.0,True,x,2\n1,q,ERR,false,z,-200\n2,q,5,true,z,3\n";
  CHECK(parsed(log, {.labels = {"y"}, .ignore = {"note"}, .missing = {"-200", "ERR"}, .sequence = "run"}) ==
        "v v | nan 1 = 2;| nan 0 = nan; 5 1 = 3;");
  CHECK(parsed(log, {.labels = {"y"}, .inputs = {"V", "time"}, .categorical = {"note"}}) ==
        "time v note | 0 1 0 = 2; 1 0 1 = -200; 2 1 1 = 3;");
  CHECK_THROWS_WITH(parsed(log, {.labels = {"y"}, .inputs = {"y"}}),
                    mentions("--label and again by --inputs"));
  CHECK_THROWS_WITH(parsed(log, {.labels = {"y"}, .ignore = {"w"}}), mentions("no column \"w\""));
}

TEST_CASE("without a key column, a row of bare separators is a step") {
  CHECK(parsed("a,y\n1,2\n,\n\n3,4\n,\n") == "a | 1 = 2; nan = nan; 3 = 4;");
}

TEST_CASE("a clock holds numbers or ISO dates, in order") {
  CHECK(parse_time("1970-01-02") == 86400);
  CHECK(parse_time("2024-03-01 10:00:00.25") == 1709287200.25);
  CHECK(parse_time("2024-03-01T11:30:00+01:30") == parse_time("2024-03-01T10:00Z"));
  CHECK(parse_time("10:00:01,5") == 36001.5);
  CHECK_FALSE(parse_time("2023-02-29"));
  const ColumnChoice timed{.labels = {"y"}, .time = "t"};
  CHECK(parsed("t,a,y\n1970-01-01 00:01,1,2\n61.5,1,2\n", timed) == "t a | 60 1 = 2; 61.5 1 = 2;");
  CHECK_THROWS_WITH(parsed("t,a,y\n01/02/2024,1,2\n", timed), mentions("line 2: the time \"01/02/2024\""));
  CHECK_THROWS_WITH(parsed("t,a,y\n2,1,2\n1,1,2\n", timed), mentions("line 3: the time \"1\" is earlier"));
}

TEST_CASE("steps in the temporary file read like those in memory") {
  const std::size_t memory_bytes = GENERATE(8, 64, 72);
  CHECK(parsed(clean_log, {.labels = {"y"}}, LabelHint::none, memory_bytes) == clean_steps);

  StepStore store(memory_bytes);
  std::vector<double> numbers;
  while (numbers.size() < 21) {
    numbers.push_back(static_cast<double>(numbers.size()));
    store.append({&numbers.back(), 1});
  }
  std::vector<double> all(numbers.size());
  store.read(0, all);
  CHECK(store.uses_file());
  CHECK(all == numbers);
}

TEST_CASE("a row is handed over before the next one is asked for") {
  const std::vector<std::string> arrivals{"a,y\r", "\n1,", "2\r", "\n3,4\n"};
  std::size_t arrived = 0;
  const auto read = [&](std::span<char> buffer) {
    return arrived < arrivals.size() ? arrivals[arrived++].copy(buffer.data(), buffer.size()) : 0;
  };
  Table table({"pipe", read, true}, wanted_columns(ColumnChoice{.labels = {"y"}}));
  REQUIRE(table.next());
  CHECK(table.row()[1] == "2");
  CHECK(arrived == 3);
  REQUIRE(table.next());
  CHECK(table.line() == 3);
  CHECK_FALSE(table.next());
}

TEST_CASE("the messy logs beside the checkout are read or refused") {
  const auto messy = std::filesystem::path(PREDSTATE_SOURCE_DIR) / "../shared/messy";
  if (!std::filesystem::exists(messy)) {
    mark_skipped("there is no " + messy.string());
    return;
  }
  const auto steps = [](const auto& path) { return parsed(read_text(path), {.labels = {"position"}}); };
  for (const auto& file : std::filesystem::directory_iterator(messy / "same")) {
    CAPTURE(file.path());
    CHECK(steps(file.path()) == steps(messy / "clean.csv"));
  }
  for (const auto& file : std::filesystem::directory_iterator(messy / "refuse")) {
    CHECK_THROWS_WITH(steps(file.path()), mentions("log.csv, line "));
  }
}
