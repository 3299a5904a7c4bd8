"""Decompression of gzip, bzip2, xz and zip files into a temporary file that any reader can open."""

import bz2
import gzip
import lzma
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any

from leaffit.data import limits
from leaffit.errors import UserError
from leaffit.messages import format_values

CHUNK_BYTES = 1 << 22
STREAM_OPENERS: dict[str, Callable[[Path], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
# zipfile raises RuntimeError for an encrypted member or an unsupported compression method.
_DECOMPRESSION_ERRORS = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


@contextmanager
def decompress(path: Path, member: str | None = None) -> Iterator[Path]:
    """Provide the uncompressed content of `path` as a file, enforcing `limits.MAX_BYTES`.

    Parameters
    ----------
    path : pathlib.Path
    member : str, default=None
        The file to read from a zip archive. Required if the archive holds several.

    Yields
    ------
    pathlib.Path
        A temporary file named like the content, or `path` itself if it is not compressed.
    """
    suffix = path.suffix.lower()
    if member is not None and suffix != ".zip":
        raise UserError(f"dataset.member applies only to zip archives, not to {path.name}.")
    if path.is_dir() or (suffix != ".zip" and suffix not in STREAM_OPENERS):
        yield path
        return
    with tempfile.TemporaryDirectory() as directory:
        try:
            with ExitStack() as stack:
                if suffix == ".zip":
                    archive = stack.enter_context(zipfile.ZipFile(path))
                    member = _select_member(path.name, archive, member)
                    name, stream = PurePosixPath(member).name, archive.open(member)
                else:
                    name, stream = path.stem, STREAM_OPENERS[suffix](path)
                # A member's name is untrusted, so only its last component is used.
                output_path = Path(directory, Path(name).name)
                _copy_within_limit(path.name, stack.enter_context(stream), output_path)
        except _DECOMPRESSION_ERRORS as error:
            raise UserError(f"Cannot decompress {path.name}: {error}.") from error
        yield output_path


def _select_member(source: str, archive: zipfile.ZipFile, member: str | None) -> str:
    # macOS adds .DS_Store and __MACOSX/._NAME to the archives that it creates.
    names = [
        info.filename
        for info in archive.infolist()
        if not info.is_dir() and not PurePosixPath(info.filename).name.startswith(".")
    ]
    if not names:
        raise UserError(f"{source} is empty.")
    if member is None and len(names) == 1:
        return names[0]
    if member is None or member not in names:
        raise UserError(f"Set dataset.member to one of the files in {source}: {format_values(names, 12)}.")
    return member


def _copy_within_limit(source: str, stream: IO[bytes], output_path: Path) -> None:
    """Count the bytes as they arrive, since the size that an archive declares can be false."""
    with output_path.open("wb") as output:
        while chunk := stream.read(CHUNK_BYTES):
            limits.check_bytes(source, output.tell() + len(chunk))
            output.write(chunk)
