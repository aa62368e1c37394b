"""Finds the names that are declared directly in namespace predstate, but are not in the docs."""

import re
from collections.abc import Iterator, Mapping

NOT_DECLARATIONS = re.compile(
    r"""
      //[^\n]* | /\*.*?\*/                            # comments
    | ^[ ]*\#(?:\\\n|[^\n])*                          # directives
    | R"(\w*)\(.*?\)\1" | "(?:\\.|[^"\\])*"           # strings
    | (?<!\w)'(?:\\.|[^'\\])+'                        # characters, but not the ' in 1'000
    | \[\[.*?\]\]                                     # attributes
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)


def emptied(code: str, opening: str, closing: str) -> str:
    """Removes what stands between the outermost brackets of one kind."""
    kept = []
    depth = 0
    for character in code:
        depth -= character == closing and depth > 0
        if depth == 0:
            kept.append(character)
        depth += character == opening
    return "".join(kept)


def public_declarations(text: str) -> Iterator[str]:
    """Each declaration directly in namespace predstate, up to its body or its semicolon."""
    code = emptied(NOT_DECLARATIONS.sub(" ", text), "(", ")")
    scopes: list[str] = []
    for head, end in re.findall(r"([^;{}]*)([;{}])", code):
        if scopes == ["namespace predstate"] and end != "}":
            yield head
        if end == "{":
            scopes.append(" ".join(head.split()[-2:]))
        elif end == "}":
            scopes.pop()


def declared_name(declaration: str) -> str | None:
    """None for a member, an operator, an instantiation, an assertion or the rest of an earlier declaration."""
    if re.search(r"\b(operator|static_assert|extern template)\b", declaration):
        return None
    head = re.sub(r"\b([A-Z_]+|decltype|requires)\s*\(\)", " ", emptied(declaration, "<", ">"))
    if found := re.search(r"\b(?:enum class|enum|class|struct|concept|namespace|using) ([\w:]+)", head):
        name = found[1]
        return name.split("::")[0] if "namespace" in found[0] else name.split("::")[-1]
    found = re.match(r"[^(=,]*?[\w>&*]\s+([\w:<>]+)\s*(?:\(|=|$)", head.strip())
    return found[1] if found and "::" not in found[1] else None


def documented_words(pages: list[str]) -> set[str]:
    """Only code counts, since many names are also plain words."""
    spans = (span for page in pages for _, span in re.findall(r"(```|`)(.*?)\1", page, re.DOTALL))
    return {word for span in spans for word in re.findall(r"\w+", span)}


def undocumented_names(files: Mapping[str, str], pages: list[str]) -> Iterator[str]:
    known = documented_words(pages) | {"detail"}
    for path, text in files.items():
        names = (declared_name(declaration) for declaration in public_declarations(text))
        if absent := sorted({name for name in names if name and name not in known}):
            yield f"{path}: move to detail, or name in the docs: {', '.join(absent)}"
