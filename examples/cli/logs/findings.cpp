#include "cli/logs/findings.hpp"

#include "predstate/core/limits.hpp"

namespace predstate::cli {

void merge(Findings& findings, const Findings& later) {
  const auto add_all = [](Spellings& spellings, const Spellings& more) {
    for (const std::string& text : more.texts()) {
      spellings.add(text);
    }
  };
  findings.categories.resize(later.categories.size());
  findings.inputs.resize(later.inputs.size());
  for (std::size_t row = 0; row < later.categories.size(); ++row) {
    add_all(findings.categories[row], later.categories[row]);
    findings.inputs[row].merge(later.inputs[row]);
  }
  findings.files.insert(findings.files.end(), later.files.begin(), later.files.end());
  add_all(findings.labels, later.labels);
  for (const auto first : {&Findings::first_word, &Findings::first_measurement}) {
    if ((findings.*first).empty()) {
      findings.*first = later.*first;
    }
  }
  findings.labelled_steps.resize(later.labelled_steps.size());
  for (std::size_t label = 0; label < later.labelled_steps.size(); ++label) {
    findings.labelled_steps[label] += later.labelled_steps[label];
  }
}

std::string too_many_tags(std::string_view example) {
  return concatenate("the label column has more than ", max_tags, " different tags, such as ", cite(example),
                     "; tags must repeat: is this a column of names or notes?");
}

std::string too_many_categories(const std::string& column) {
  return concatenate("column ", cite(column), " has more than ", max_categories,
                     " categories; leave it out with --ignore");
}

std::string describe_unlabelled(const std::string& file, const LogLayout& layout) {
  return concatenate(file, ": no row has a label in ", cite_all(layout.labels));
}

void refuse_mixture(const Findings& findings) {
  fail(findings.first_word, " is a word, but the label column also holds measurements (",
       findings.first_measurement, "); fit with --missing if it means no label, or --tags if all are tags");
}

}  // namespace predstate::cli
