"""Write results so that a failed run leaves its inputs and the earlier results as they were."""

import errno
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from shieldrec.errors import InputError


@contextmanager
def output_folder(out: str | Path, inputs: Iterable[str | Path | None] = ()) -> Iterator[Path]:
    """Yield an empty folder. If the block succeeds, all its files move into `out`; if not, none do.

    Other files in `out` stay. A file among `inputs`, or directly in a folder among them, is never replaced.
    """
    out = Path(out).expanduser()
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. Give a folder for the output.")
    made = [folder for folder in (out, *out.parents) if not folder.exists()]
    out.mkdir(parents=True, exist_ok=True)
    work = Path(tempfile.mkdtemp(prefix=".shieldrec-", dir=out))  # on the same disk, so moves are renames
    try:
        (work / "new").mkdir()
        yield work / "new"
        names = [file.relative_to(work / "new") for file in (work / "new").rglob("*") if file.is_file()]
        for name in names:
            _prepare(work / "new" / name, out / name, [Path(path).expanduser() for path in inputs if path])
        with _locked(out):
            _replace_all(names, work, out)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            remedy = "Earlier output is intact. Free some space, or write elsewhere"
            raise OSError(
                error.errno, f"Cannot write to {out}: {os.strerror(error.errno)}. {remedy}."
            ) from error
        raise
    finally:
        shutil.rmtree(work, ignore_errors=True)
        with suppress(OSError):  # they are empty only after a failure
            for folder in made:
                folder.rmdir()


@contextmanager
def atomic_file(path: str | Path) -> Iterator[Path]:
    """Yield a path of the same name to write to. It replaces `path` only if the block succeeds."""
    with output_folder(Path(path).parent) as staging:
        yield staging / Path(path).name


def _prepare(new: Path, final: Path, inputs: list[Path]) -> None:
    if final.is_dir():
        raise InputError(f"{final} is a folder, and a file must go there. Choose another --out.")
    with new.open("rb+") as file:
        os.fsync(file)  # a full disk may show only now
    with suppress(FileNotFoundError):
        if final.exists() and any(
            p.exists() and (p.samefile(final) or p.samefile(final.parent)) for p in inputs
        ):
            raise InputError(f"The output would replace {final}, which is an input. Choose another --out.")
        shutil.copymode(final, new)  # a result that was made private stays so


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Runs into one folder take turns. The system frees the lock of one that is killed."""
    with ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):  # some network file systems have no locks
                stack.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


def _replace_all(names: list[Path], work: Path, out: Path) -> None:
    """At every instant, `out` shows the files of one run.

    Each name first becomes a link through `work/shown`, which leads to the earlier files. One rename turns
    that to the new ones, which then replace their links. Without links, all earlier files leave first.
    """
    side, link = "old", work / "link"
    with suppress(OSError):
        shutil.copymode(out, work)  # whoever may read `out` may follow the links
        (work / "shown").symlink_to(side)
    try:
        for name in names if len(names) > 1 else ():
            final, earlier = out / name, work / side / name
            for folder in (final.parent, earlier.parent):
                folder.mkdir(parents=True, exist_ok=True)
            try:
                link.symlink_to(os.path.relpath(work.resolve() / "shown" / name, final.parent.resolve()))
                if final.exists():
                    earlier.hardlink_to(final.resolve())
                link.replace(final)
            except OSError:
                link.unlink(missing_ok=True)
                with suppress(FileNotFoundError):
                    final.replace(earlier)
        if (work / "shown").is_symlink():
            link.symlink_to("new")
            link.replace(work / "shown")
        side = "new"
    finally:
        try:
            _move_in(names, work / side, out)
        except KeyboardInterrupt:
            _move_in(names, work / side, out)
            raise


def _move_in(names: list[Path], folder: Path, out: Path) -> None:
    for name in names:
        if os.path.lexists(folder / name):
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).replace(out / name)
        elif not (out / name).exists():
            (out / name).unlink(missing_ok=True)  # the link for a file that the earlier run did not write
