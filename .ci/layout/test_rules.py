"""Shows that each rule of the layout can fail."""

import unittest

from includes import training_reached, wrong_directions
from names import undocumented_names

HEADER = """
#define OPEN namespace predstate { \\
  struct FromMacro;
namespace predstate {
/// A comment's { and struct InComment
template <class T = void, int Size = (1 > 0)>
[[nodiscard]] std::vector<T> function(const Options& options = {}) { return {'}', 1'000, "};"}; }
PREDSTATE_PRECOMPILED(function);
inline constexpr Index constant = Index{1} << 20;
inline constexpr std::array<int, 2> table{1, 2};
enum class Kind : char { first, second };
template <class T>
concept Fits = requires(T value) { value.fit(); } && std::copyable<T>;
class Derived : public Base<int> { int member_; };
template <class T>
auto Trainer<T>::train() const -> Result { return {}; }
using Alias = detail::Hidden;
namespace detail { struct Hidden {}; }
namespace further { struct Inner {}; }
}
namespace predstate::detail { void helper(); }
"""


def including(*names: str) -> str:
    return "".join(f"#include <{name}>\n" for name in names)


class Directions(unittest.TestCase):
    def test_own_and_earlier_layers_pass(self) -> None:
        files = {
            "detail/a.hpp": including("predstate/core/matrix.hpp", "predstate/detail/b.hpp", "vector"),
            "filters/gated/a.hpp": including("predstate/run/a.hpp"),
        }
        self.assertEqual(list(wrong_directions(files)), [])

    def test_breaches_are_named(self) -> None:
        files = {
            "detail/a.hpp": including("predstate/core/schema.hpp"),
            "run/a.hpp": '#include "../train/a.hpp"',
            "new/a.hpp": "",
        }
        self.assertEqual(
            list(wrong_directions(files)),
            [
                "detail/a.hpp includes predstate/core/schema.hpp, which is in a later layer",
                "run/a.hpp includes ../train/a.hpp by a relative path",
                "new/a.hpp belongs to no layer",
            ],
        )


class Running(unittest.TestCase):
    def test_training_is_found_through_other_headers(self) -> None:
        files = {
            "automatic/model.hpp": including("predstate/psim/a.hpp", "Eigen/Core"),
            "psim/a.hpp": including("predstate/train/a.hpp", "Eigen/QR", "predstate/psim/a.hpp"),
            "psim/trainer.hpp": including("predstate/train/a.hpp"),
        }
        self.assertEqual(
            [breach.split(": ")[1] for breach in training_reached(files)],
            [
                "automatic/model.hpp -> psim/a.hpp -> train/a.hpp",
                "automatic/model.hpp -> psim/a.hpp -> Eigen/QR",
            ],
        )


class Names(unittest.TestCase):
    def test_every_kind_of_public_name_is_found_and_no_other(self) -> None:
        (breach,) = undocumented_names({"a.hpp": HEADER}, ["A function or a table in prose does not count."])
        self.assertEqual(
            breach.split(": ")[-1], "Alias, Derived, Fits, Kind, constant, function, further, table"
        )

    def test_names_in_spans_and_blocks_pass(self) -> None:
        pages = ["`Alias`, `Derived` and `Fits<Kind>`", "```cpp\nfurther::function(constant, table);\n```"]
        self.assertEqual(list(undocumented_names({"a.hpp": HEADER}, pages)), [])
