#include "cli/logs/log_files.hpp"

#include <filesystem>
#include <iostream>

#include "cli/logs/signals.hpp"

namespace predstate::cli {

LogFiles::LogFiles(Names paths, std::string sequence, std::function<void(double)> on_read)
    : paths_(std::move(paths)), sequence_(std::move(sequence)), on_read_(std::move(on_read)) {
  for (const std::string& path : paths_) {
    require(path == "-" || std::filesystem::exists(path), "cannot open ", path, ": there is no such file");
    if (!is_pipe(path)) {
      total_bytes_ += static_cast<double>(std::filesystem::file_size(path));
    } else {
      has_pipe_ = true;
    }
  }
}

bool LogFiles::has_next() const { return opened_ < paths_.size() && !input_has_ended(); }

Table LogFiles::open_next(const Wanted& wanted) {
  ByteSource source = open_bytes(paths_[opened_++]);
  source.read = [this, read = std::move(source.read)](std::span<char> buffer) {
    on_read_(has_pipe_ || total_bytes_ == 0 ? 0 : read_bytes_ / total_bytes_);
    const std::size_t count = read(buffer);
    read_bytes_ += static_cast<double>(count);
    return count;
  };
  source.notify = [](const std::string& notice) { std::cerr << notice + '\n'; };
  Table table(std::move(source), wanted);
  if (!sequence_.empty()) {
    std::ignore = table.header().at(sequence_);
  }
  for (const std::size_t line : table.unit_lines()) {
    table.source().notify(place(table.source().name, line) + "skipped as a row of units");
  }
  return table;
}

}  // namespace predstate::cli
