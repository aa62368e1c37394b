#include "cli/logs/dates.hpp"
#include "parsed.hpp"
#include "support/catch.hpp"

namespace {

const std::string three_steps = "a b | 1 2 = 3; 4 5 = 6; 7 8 = 9;";

/// Five rows of numbers with three decimals, each with its line end.
const std::string before_the_cut = "a,y\n1.125,2.125\n2.125,3.125\n3.125,4.125\n4.125,5.125\n5.125,6.125\n";

}  // namespace

TEST_CASE("a stray quote is text, and takes no row with it") {
  const auto [first, second, third] = GENERATE(table<std::string, std::string, std::string>({
      {"\"big\" bump", "", "a gap of 2\""},
      {"\"big bump", "", "a gap of 2\""},
      {"\"big bump", "a gap of 2\"", ""},
      {"\"", "\"", "\""},
      {"", "", "\"never closed"},
      {"\"a \"big\" bump, then\"", "\"two\nlines\"", "\"three,\n\nlines, \"\"quoted\"\"\""},
      {"", "\"open, with a comma", "x"},
  }));
  CAPTURE(first, second, third);
  CHECK(parsed("a,b,y,note\n1,2,3," + first + "\n4,5,6," + second + "\n7,8,9," + third + "\n") ==
        three_steps);
  if (second.find(',') == std::string::npos) {
    CHECK(parsed("note,a,b,y\n" + first + ",1,2,3\n" + second + ",4,5,6\n" + third + ",7,8,9\n") ==
          three_steps);
  }
}

TEST_CASE("text, empty columns and ragged ends are left out") {
  const std::string log =
      GENERATE(as<std::string>{}, "a,frame,b,y\n1,imu_link,2,3\n4,imu_link,5,6\n7,imu_link,8,9\n",
               "a,frame,b,y\n1,3d,2,3\n4,3d,5,6\n7,3d,8,9\n", "a,b,y,remark\n1,2,3,on\n4,5,6,42\n7,8,9,off\n",
               "a,unit,b,unit,y\n1,m,2,V,3\n4,m,5,V,6\n7,m,8,V,9\n",
               "X_Value\ta\tb\ty\tComment\n\t1\t2\t3\n\t4\t5\t6\tbump\n\t7\t8\t9\n",
               "a,b,y,remark\n1,2,3,start\n4,5,6\n7,8,9,slow, then fast\n",
               "a,b,y,p,q\n1,2,3\n4,5,6,\n7,8,9,,x\n", "a b y remarks\n1 2 3\n4 5 6 a big bump\n7 8 9\n",
               "Time,a,Time,b,Time,y\n0,1,0,2,0,3\n1,4,1,5,1,6\n2,7,2,8,2,9\n");
  CAPTURE(log);
  CHECK(parsed(log) == three_steps);
}

TEST_CASE("a sparse last column may be left off by habit") {
  CHECK(parsed("a,y,gps\n1,2\n3,4\n5,6,7\n8,9\n") == "a gps | 1 nan = 2; 3 nan = 4; 5 7 = 6; 8 nan = 9;");
}

TEST_CASE("damage does not pass for remarks or a column left off") {
  const auto [log, message] = GENERATE(table<std::string, std::string>({
      {"a,y,b\n1,2,3\n1,2\n1,2,3\n", "line 3: 2 fields"},
      {"a,y,b\n1,2\n1,2,3\n1,2,3\n", "line 2: 2 fields"},
      {"a,y,b\n1,2,true\n1,2\n", "line 3: 2 fields"},
      {"a,y\n1,walk\n1\n1,run\n", "line 3: 1 field"},
      {"a,y,note\n1,2,\n1,\n1,2,\n", "line 3: 2 fields"},
      {"a,y,note\n1,2,x\n1,2,x1,2,x\n", "line 3: 5 fields"},
      {"a,y,b\n1,2,3\n1,\"x\n1,2,3\n1\",3\n", "line 3: 2 fields"},
      {"time,a,y\n10:00,1,2\nSum,1,2\n", "line 3: \"Sum\" starts a summary"},
      {"motor speed y b\n1 2 3\n", "line 2: 3 fields"},
      {"a,b,y\n1,ERR,3\n1,2,3\n1,2,3\n", "line 2: column \"b\" holds \"ERR\""},
      {"a,b,y\n1,2 V,3\n1,3 V,3\n1,4 V,3\n", "line 2: column \"b\" holds \"2 V\""},
      {"a,y\n1,2\n\0\0\0\n1,2\n"s, "line 3: a zero byte, and more text"},
  }));
  CAPTURE(log);
  CHECK_THROWS_WITH(parsed(log), mentions("log.csv, " + message));
  CHECK_THROWS_WITH(parsed("a,y\n1,\n2,\n"), mentions("\"y\" is empty in every row of log.csv"));
}

TEST_CASE("names may hold commas and spaces") {
  CHECK(parsed("a,y,\"y, true\"\n1,2,3\n", {.labels = {"y, true"}, .ignore = {"y"}}) == "a | 1 = 3;");
  CHECK(parsed("a;b,c;d;y\n1;2;3;4\n", {.labels = {"y"}, .inputs = {"a,b,c"}}) == "a b,c | 1 2 = 4;");
  const std::string header = GENERATE("# left a [m]   b [m/s]  true y [m]", "left a [m] b [m/s] true y [m]",
                                      "left a [m]\tb [m/s]\ttrue y [m]");
  CHECK(parsed(header + "\n1  2  3\n", {.labels = {"true y [m]"}}) == "left a [m] b [m/s] | 1 2 = 3;");
  CHECK(parsed("a (m) b y\n1 2 3\n") == "a (m) b | 1 2 = 3;");
}

TEST_CASE("a power cut at any byte never gives a shortened number") {
  const std::string tail = GENERATE(""s, std::string(3, '\0'), std::string(100'000, '\0'));
  const std::string last = GENERATE("6.125,-7.125", "\"6.125\",\"-7.125\"");
  const std::string steps = parsed(before_the_cut);
  for (std::size_t length = 1; length < last.size(); ++length) {
    CAPTURE(last.substr(0, length));
    CHECK(parsed(before_the_cut + last.substr(0, length).append(tail)) == steps);
    CHECK_THAT(last_notices, mentions("line 7: left out the last row"));
  }
  CHECK(parsed(before_the_cut + last + '\n' + tail) == steps + " 6.125 = -7.125;");
  CHECK(last_notices.empty() == tail.empty());
}

TEST_CASE("a last row without a line end is read as far as it is sure") {
  const std::string even_steps = parsed(before_the_cut);
  CHECK(parsed(before_the_cut + "6,7.125") == even_steps + " 6 = 7.125;");
  CHECK(last_notices.empty());
  const std::string uneven = before_the_cut + "6,7.5\n";
  const std::string uneven_steps = parsed(uneven);
  CHECK(parsed(uneven + "7,8.25") == uneven_steps + " 7 = nan;");
  CHECK_THAT(last_notices, mentions("\"8.25\" may be cut short"));
  const std::string tags = "a,y\n1,walk\n2,run\n3,walk\n4,run\n";
  CHECK(parsed(tags + "5,wa") == parsed(tags));
  CHECK(parsed(tags + "5,run") == parsed(tags) + " 5 = <run>;");
}

TEST_CASE("dates are read with or without punctuation, and in two columns") {
  const auto [header, before, after] = GENERATE(table<std::string, std::string, std::string>({
      {"time", "20250331T235959.0Z", "20250401T020001+0200"},
      {"time", "20250331235959", "20250401000001"},
      {"time", "2025/03/31 11:59:59 PM", "2025/04/01 12:00:01 AM"},
      {"date,time", "2025-03-31,23:59:59", "2025-04-01,0:00:01"},
      {"time,clock", "2025-03-31,23:59:59", "2025-04-01,00:00:01"},
      {"time,date", "23:59:59,20250331", "00:00:01,20250401"},
  }));
  CAPTURE(header, before);
  CHECK(parsed(header + ",a,y\n" + before + ",1,2\n" + after + ",3,4\n", {.labels = {"y"}, .time = "time"}) ==
        "time a | 1743465599 1 = 2; 1743465601 3 = 4;");
}

TEST_CASE("a time of day passes midnight, but does not run backwards") {
  const ColumnChoice timed{.labels = {"y"}, .time = "t"};
  CHECK(parsed("t,a,y\n23:59:59,1,2\n00:00:01,3,4\n", timed) == "t a | 86399 1 = 2; 86401 3 = 4;");
  CHECK_THROWS_WITH(parsed("t,a,y\n10:00:01,1,2\n10:00:00,3,4\n", timed), mentions("is earlier"));
  CHECK(parsed("t,a,y\n20250331,1,2\n", timed) == "t a | 20250331 1 = 2;");
  CHECK(parse_time("24:00:00") == 86400);
  CHECK_FALSE(parse_time("24:30:00"));
}

TEST_CASE("a number too small for a double is zero") { CHECK(parsed("a,y\n1e-400,2\n") == "a | 0 = 2;"); }

TEST_CASE("a whole number is one tag, with or without a point") {
  CHECK(
      parsed("a,y\n1,2.0\n2,2\n3,10.00\n4,010\n5,10\n6,2.10\n7,2.1\n", {.labels = {"y"}}, LabelHint::tags) ==
      "a | 1 = <2>; 2 = <2>; 3 = <10>; 4 = <010>; 5 = <10>; 6 = <2.10>; 7 = <2.1>;");
}
