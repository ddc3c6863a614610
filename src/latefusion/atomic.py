"""Writing files so that they appear whole or not at all."""

import glob
import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import IO

if sys.platform != "win32":
    import fcntl


class _Outputs(ExitStack):
    """Partial files, which last as long as this does, and the places that they are written for."""

    def __init__(self) -> None:
        super().__init__()
        self.written: list[tuple[Path, Path]] = []

    def partial_for(self, target: Path) -> Path:
        """A new file, locked while this process lives. One that nobody has locked was left by a kill."""
        for old in target.parent.glob(f".{glob.escape(target.name[:100])}.????????.partial"):
            with suppress(OSError), old.open("rb+") as left:
                _lock(left)
                old.unlink()
        partial = _partial_name(target)
        file = self.enter_context(partial.open("xb"))
        self.callback(partial.unlink, missing_ok=True)
        with suppress(OSError):  # where a file system has no locks, nothing is cleared either
            _lock(file)
        if sys.platform == "win32":  # which renames no open file
            file.close()
        return partial

    def publish(self) -> None:
        """If one of several cannot be moved into place, those before it are put back as they were."""
        with ExitStack() as undo:
            for partial, target in self.written[:-1]:
                if target.exists():
                    self.callback((former := _partial_name(target)).unlink, missing_ok=True)
                    with suppress(OSError):  # no hard links here
                        former.hardlink_to(target)
                        undo.callback(former.replace, target)
                else:
                    undo.callback(target.unlink, missing_ok=True)
                partial.replace(target)
            for partial, target in self.written[-1:]:
                partial.replace(target)
            undo.pop_all()


_together: ContextVar[_Outputs | None] = ContextVar("together", default=None)


@contextmanager
def together() -> Iterator[None]:
    """What `atomic_path` writes inside this block appears when the block succeeds: all of it, or none."""
    with _Outputs() as outputs:
        outputs.callback(_together.reset, _together.set(outputs))
        yield
        outputs.publish()


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield an empty file beside `path`, which replaces `path` if the block succeeds."""
    target = Path(path).resolve()
    try:
        with _Outputs() as own:
            outputs = _together.get() or own
            partial = outputs.partial_for(target)
            yield partial
            with partial.open("rb+") as file:
                os.fsync(file.fileno())
            if target.is_file():
                shutil.copymode(target, partial)
            outputs.written.append((partial, target))
            own.publish()
    except OSError as error:
        if error.errno is not None and str(error.filename or ".partial").endswith(".partial"):
            error.filename = str(path)  # a full disk should name the file that the user knows
        raise


def write_text(path: str | os.PathLike[str], text: str) -> None:
    with atomic_path(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="")


def _partial_name(target: Path) -> Path:
    return target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.partial")


def _lock(file: IO[bytes]) -> None:
    if sys.platform == "win32":
        raise OSError("no locks")
    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
