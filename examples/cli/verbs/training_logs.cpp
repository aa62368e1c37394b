#include "cli/verbs/training_logs.hpp"

#include <filesystem>

#include "cli/logs/log_files.hpp"
#include "cli/reports/progress_bar.hpp"
#include "cli/verbs/log_source.hpp"
#include "predstate/detail/archive.hpp"
#include "predstate/train/counters.hpp"

namespace predstate::cli {
namespace {

/// What a rank tells the others about its files.
struct ShareReport {
  Findings findings;
  std::vector<Index> lengths{};

  static void fields(auto& self, auto& archive) { archive(self.findings, self.lengths); }
};

ShareReport report_on(const ParsedLogs& logs) {
  ShareReport report{logs.findings()};
  for (const ParsedLogs::Sequence& sequence : logs.sequences()) {
    report.lengths.push_back(static_cast<Index>(sequence.length));
  }
  return report;
}

/// The value that rank `from` has, on every rank.
template <class T>
T value_of_rank(Index from, const T& own, const Executor& executor) {
  if (executor.ranks() == 1) {
    return own;
  }
  detail::ArchiveWriter writer;
  if (from == executor.rank()) {
    writer(own);
  }
  std::string bytes = std::move(writer).take();
  using Bytes = Eigen::Map<Eigen::Matrix<char, 1, Eigen::Dynamic>>;
  const Matrix sent = executor.gather(Bytes(bytes.data(), std::ssize(bytes)).cast<double>());
  bytes.resize(sent.size());
  Bytes(bytes.data(), sent.size()) = sent.cast<char>();
  T value;
  detail::ArchiveReader{bytes}(value);
  return value;
}

/// A file goes to the rank in whose equal part of all bytes its middle lies.
Names share_of(const Names& paths, const Executor& executor) {
  if (executor.ranks() == 1) {
    return paths;
  }
  // One rank measures, so that a growing file cannot make two of them disagree.
  std::vector<double> ends{0};
  for (const std::string& path : executor.rank() == 0 ? paths : Names{}) {
    require(path == "-" || std::filesystem::exists(path), "cannot open ", path, ": there is no such file");
    require(!is_pipe(path), "several ranks cannot share ", path, ": it is not a regular file");
    ends.push_back(ends.back() + 1 + static_cast<double>(std::filesystem::file_size(path)));
  }
  ends = value_of_rank(0, ends, executor);
  Names share;
  for (std::size_t file = 0; file < paths.size(); ++file) {
    const double middle = (ends[file] + ends[file + 1]) / 2 / ends.back();
    if (static_cast<Index>(middle * static_cast<double>(executor.ranks())) == executor.rank()) {
      share.push_back(paths[file]);
    }
  }
  return share;
}

LabelHint label_hint(const FitRequest& request, const LogLayout& layout, const LoadedModel* earlier) {
  if (earlier != nullptr) {
    return earlier->has_tags() ? LabelHint::tags : LabelHint::values;
  }
  const Schema schema = schema_of(layout);
  const bool has_angles = !schema.angles.empty() || !schema.degrees.empty();
  require(!request.tags || !has_angles, "a label cannot be both --tags and an angle");
  if (request.tags) {
    return LabelHint::tags;
  }
  return has_angles ? LabelHint::values : LabelHint::none;
}

}  // namespace

TrainingLogs read_logs(const FitRequest& request, const LoadedModel* earlier, const Job& job) {
  const Executor executor = job.executor();
  require(value_of_rank(0, request.arguments, executor) == request.arguments,
          "all ranks fit one model together, so they need the same command line");
  const Names share = share_of(request.logs, executor);
  ProgressBar bar(job.leads());
  LogFiles files(share, request.columns.sequence, [&](double fraction) { bar.show("reading", fraction); });

  // The first log decides the columns. It may be a pipe, so its own rank opens it only once.
  const Wanted wanted =
      earlier != nullptr ? wanted_columns(earlier->layout, true) : wanted_columns(request.columns);
  const bool holds_first = !share.empty() && share.front() == request.logs.front();
  Table first = holds_first ? files.open_next(wanted) : Table(open_bytes(request.logs.front()), wanted);
  const LogLayout layout = earlier != nullptr ? earlier->layout : choose_layout(first, request.columns);

  const LabelHint hint = label_hint(request, layout, earlier);
  TrainingLogs logs{ParsedLogs(layout, hint)};
  if (holds_first) {
    logs.parsed.add(std::move(first));
  }
  while (files.has_next()) {
    logs.parsed.add(files.open_next(wanted));
  }

  const ShareReport own = report_on(logs.parsed);
  Findings findings;
  for (Index rank = 0; rank < executor.ranks(); ++rank) {
    const ShareReport report = value_of_rank(rank, own, executor);
    merge(findings, report.findings);
    logs.first_held += rank < executor.rank() ? std::ssize(report.lengths) : 0;
    logs.lengths.insert(logs.lengths.end(), report.lengths.begin(), report.lengths.end());
  }
  logs.vocabulary = settle(layout, hint, findings);
  if (earlier == nullptr) {
    const auto counters =
        detail::find_counters(LogSource<Values>(logs, schema_of(logs.vocabulary.layout)), executor);
    leave_out_counters(logs.vocabulary, counters, findings);
    return logs;
  }
  logs.vocabulary.layout = layout;
  logs.vocabulary.tags = earlier->model.tag_names();
  for (std::size_t row = 0; row < layout.inputs.size(); ++row) {
    logs.unseen_categories += findings.inputs[row].unseen.describe(layout.inputs[row]);
  }
  return logs;
}

}  // namespace predstate::cli
