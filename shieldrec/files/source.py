"""From a path to its bytes, and from those to UTF-8."""

import lzma
import zipfile
import zlib
from pathlib import Path, PurePath
from typing import Any

import pyarrow as pa

from shieldrec.errors import InputError

Source = str | PurePath | zipfile.Path

MOST_BYTES = 8 * 2**30
MOST_EXPANSION = 1000
BLOCK_BYTES = 2**26
CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}


def read_bytes(source: Source) -> tuple[bytes, str]:
    """A file's content, decompressed as its name says, and the suffix that remains of that name."""
    file = source if isinstance(source, zipfile.Path) else Path(source).expanduser()
    name = PurePath(file.name.lower())
    try:
        if name.suffix == ".zip":
            with zipfile.ZipFile(str(file)) as archive:
                return read_bytes(_only_member(archive))
        size = file.root.getinfo(file.at).file_size if isinstance(file, zipfile.Path) else file.stat().st_size
        _check_size(source, size)
        with file.open("rb") as stream:
            if name.suffix not in (".xz", *CODECS):
                return _read_all(source, stream, size + BLOCK_BYTES), name.suffix
            codec = CODECS.get(name.suffix)
            with pa.CompressedInputStream(stream, codec) if codec else lzma.open(stream) as unpacked:
                return _read_all(source, unpacked, BLOCK_BYTES, stream, size), PurePath(name.stem).suffix
    except FileNotFoundError:
        raise InputError(f"{source}: there is no such file. Check the path.") from None
    except IsADirectoryError:
        raise InputError(f"{source} is a folder. Name a file in it.") from None
    except (OSError, EOFError, RuntimeError, lzma.LZMAError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{source} cannot be read: {error}. Check that it is whole and readable.") from error


def _only_member(archive: zipfile.ZipFile) -> zipfile.Path:
    names = [
        name for name in archive.namelist() if not name.endswith(("/", ".zip")) and "__MACOSX" not in name
    ]
    if len(names) != 1:
        raise InputError(f"{archive.filename} holds {len(names)} files. Unpack it and name the one to read.")
    return zipfile.Path(archive, names[0])


def _check_size(source: Source, size: float, packed: int = 0) -> None:
    """Refuse `size` bytes, or their coming from a file of `packed` bytes."""
    if size > MOST_BYTES:
        raise InputError(
            f"{source} holds about {size / 2**30:,.1f} GiB once unpacked, over the limit of 8 GiB. "
            "Save it as a folder of Parquet files."
        )
    if packed and size > max(BLOCK_BYTES, MOST_EXPANSION * packed):
        raise InputError(
            f"{source} unpacks to over 1,000 times its size, which is the limit. Check what it holds."
        )


def _read_all(source: Source, stream: Any, step: int, raw: Any = None, packed: int = 0) -> bytes:
    """The size is extrapolated from the share of `raw` unpacked so far, before it can fill the memory."""
    blocks = []
    while block := stream.read(step):
        blocks.append(block)
        _check_size(source, sum(map(len, blocks)) * (packed / raw.tell() if packed else 1), packed)
    return b"".join(blocks)


def to_utf8(data: bytes, source: str, encoding: str) -> bytes:
    """Text in `encoding` as UTF-8, without a byte-order mark."""
    remedy = "Name its encoding with encoding= (--encoding), such as cp1252, latin-1 or utf-16."
    if encoding != "utf-8" or not data.isascii():
        try:
            data = data.decode(encoding).removeprefix("\ufeff").encode()
        except LookupError:
            raise InputError(f"encoding is {encoding!r}, which is not a text encoding. {remedy}") from None
        except UnicodeError as error:
            line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise InputError(f"{source}, line {line}: the file is not {encoding} text. {remedy}") from None
    if b"\0" in data:
        raise InputError(f"{source} holds NUL bytes, so it is damaged or is not {encoding} text. {remedy}")
    return data
