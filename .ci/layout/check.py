"""Checks the library's layout, and prints a line for each breach."""

import sys
from pathlib import Path

from includes import training_reached, wrong_directions
from names import undocumented_names


def main() -> int:
    root = Path(__file__).resolve().parents[2]
    library = root / "include" / "predstate"
    files = {
        path.relative_to(library).as_posix(): path.read_text("utf-8")
        for path in sorted(library.rglob("*"))
        if path.is_file()
    }
    pages = [path.read_text("utf-8") for path in [root / "README.md", *(root / "docs").glob("*.md")]]
    breaches = [*wrong_directions(files), *training_reached(files), *undocumented_names(files, pages)]
    for breach in breaches:
        print(breach, file=sys.stderr)
    return 1 if breaches else 0


if __name__ == "__main__":
    sys.exit(main())
