"""Decodes a text file in blocks of whole lines."""

from collections.abc import Iterator
from pathlib import Path

from leaffit.data import limits
from leaffit.errors import UserError

BLOCK_CHARACTERS = 1 << 22


def iter_blocks(path: Path, encoding: str) -> Iterator[str]:
    """Decode a text file in blocks of whole lines, enforcing the size limits.

    Parameters
    ----------
    path : pathlib.Path
    encoding : str
        Name of a Python codec.

    Yields
    ------
    str
        Text with normalized line endings and no byte-order mark.
    """
    character_count = 0
    try:
        with path.open(encoding=encoding) as file:
            while block := file.read(BLOCK_CHARACTERS):
                line_remainder = file.readline(limits.MAX_LINE_BYTES)
                if len(line_remainder) == limits.MAX_LINE_BYTES:
                    raise UserError(
                        f"{path.name} has a line of over {len(line_remainder):,} characters; is it a table?"
                    )
                if not character_count and "\0" in block[:4]:
                    raise UnicodeError("UTF-16 without a byte-order mark is valid UTF-8, but full of NULs")
                block = (block if character_count else block.removeprefix("\ufeff")) + line_remainder
                character_count += len(block)
                limits.check_bytes(path.name, character_count)
                yield block
    except UnicodeError as error:
        raise UserError(
            f"{path.name} is not {encoding} text; set dataset.encoding, such as cp1252, cp1251 or utf-16."
        ) from error
    except LookupError as error:
        raise UserError(f"dataset.encoding={encoding} is unknown; try utf-8, cp1252 or utf-16.") from error
