"""Keep users' names and labels as text in each output format. HTML is left to Jinja."""

import re

from leaffit.messages import collapse_whitespace

_LATEX = str.maketrans(
    {sign: rf"\{sign}" for sign in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # After the line break that ends a row, these two would be read as its options.
        "[": "{[}",
        "*": "{*}",
        "±": r"$\pm$",
        "²": r"\textsuperscript{2}",
    }
)
# An underscore inside a word and a bracket that opens no link are already plain text.
_MARKDOWN = re.compile(r"[\\`*|<>&$~#]|(?<![^\W_])_|_(?![^\W_])|\](?=[(\[:])")


def escape_latex(text: object) -> str:
    return collapse_whitespace(text).translate(_LATEX)


def escape_latex_outside_math(text: object) -> str:
    """Escape `text` for LaTeX, except for its `$...$` spans."""
    parts = re.split(r"(\$[^$]+\$)", str(text))
    return " ".join(
        "".join(part if index % 2 else part.translate(_LATEX) for index, part in enumerate(parts)).split()
    )


def sanitize_latex_label(label: str) -> str:
    """Replace each character that is unsafe in a LaTeX label by its code point, so labels stay distinct."""
    return re.sub(r"[^A-Za-z0-9:._-]", lambda match: f"-{ord(match[0]):x}-", label)


def escape_markdown(text: object) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", collapse_whitespace(text))
