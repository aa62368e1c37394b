#pragma once

#include <csv.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace predstate::cli {

using Fields = std::span<const std::string_view>;

/// How a field that starts with a quote is read.
enum class Quotes {
  /// As in RFC 4180. If it breaks those rules, it is plain text up to the next separator.
  strict,
  /// Inner quotes need not be doubled. If it never closes, it takes the rest of the text.
  lenient
};

/// Cuts text into fields; libcsv reads those with quotes or separators inside. The separator ' ' is any run
/// of spaces and tabs.
class Splitter {
 public:
  explicit Splitter(char separator);
  Splitter(const Splitter&) = delete;
  Splitter& operator=(const Splitter&) = delete;
  ~Splitter();

  /// False if a quote is still open at the end of the text. There are fields even then.
  bool split(std::string_view text, Quotes quotes = Quotes::strict);

  /// Valid until the next `split`.
  [[nodiscard]] Fields fields() const { return fields_; }
  [[nodiscard]] char separator() const { return separator_; }
  /// Whether a quote or a space follows the last field, which then cannot have been cut short.
  [[nodiscard]] bool ends_whole() const;

 private:
  char* take_quoted(char* first, Quotes quotes);
  static void on_field(void* text, std::size_t size, void* splitter);

  csv_parser parser_{};
  char separator_;
  bool closed_ = true;
  /// With a separator at its end.
  std::string text_;
  std::optional<std::string_view> quoted_;
  std::vector<std::string_view> fields_;
};

}  // namespace predstate::cli
