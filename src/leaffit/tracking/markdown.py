"""Markdown for MLflow's descriptions, in which generated text shares one tag with the user's notes."""

import re

from leaffit.messages import collapse_whitespace
from leaffit.store.files import hash_json

_GENERATED_BLOCK = re.compile(r"\n*<!-- leaffit (\w+) -->\n\n(.*?)\n\n<!-- end leaffit -->", re.DOTALL)
# An underscore inside a word is plain text. A colon or dot would let the renderer link a URL.
_MARKUP = re.compile(r"[\\`*|<>&~\[\]@]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.|^[#+-]")


def escape_text(text: object) -> str:
    """Escape `text` with character references: MLflow renders HTML, and ignores some backslashes."""
    return _MARKUP.sub(lambda match: f"&#{ord(match[0])};", collapse_whitespace(text))


def format_code_block(code: str) -> str:
    """Return an indented code block, which no character of `code` can end."""
    return "\n".join(f"    {line}" for line in code.splitlines())


def extract_user_text(description: str) -> str:
    """Return `description` without its generated blocks. A block that was edited is the user's."""
    return _GENERATED_BLOCK.sub(
        lambda block: "" if block[1] == _hash_text(block[2]) else block[0], description
    ).strip()


def merge_description(description: str, generated: str, max_length: int) -> str:
    """Return the user's text of `description`, followed by the lines of `generated` that fit `max_length`."""
    user_text = extract_user_text(description)
    available_length = max_length - len(user_text) - 100
    if len(generated) > available_length:
        generated = generated[: max(available_length, 0)].rpartition("\n")[0].rstrip()
    if not generated:
        return user_text
    block = f"<!-- leaffit {_hash_text(generated)} -->\n\n{generated}\n\n<!-- end leaffit -->"
    return f"{user_text}\n\n{block}" if user_text else block


def _hash_text(text: str) -> str:
    return hash_json(text)[:8]
