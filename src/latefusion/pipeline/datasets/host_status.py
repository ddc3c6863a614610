"""Which hosts keep failing to answer, shared between a run's jobs, so that a dead network costs seconds."""

import atexit
import os
import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, urlsplit

FOLDER_VARIABLE = "LATEFUSION_OUTAGES"
NOTE_SECONDS = 120


def share_within_run() -> None:
    """Let this process's children share their notes. The folder is new, so no earlier run is trusted."""
    if not _folder().is_dir():
        os.environ[FOLDER_VARIABLE] = folder = tempfile.mkdtemp(prefix="latefusion-outages-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)


def host(url: str) -> str:
    return urlsplit(url).netloc.rpartition("@")[2]


def note(url: str, failure: str | None) -> None:
    """Add to the reasons why the host did not answer. An answer, which is None, clears them."""
    with suppress(OSError), (_folder() / quote(host(url))).open("a" if failure else "w") as file:
        file.write(f"{failure}\n" if failure else "")


def failures(url: str) -> list[str]:
    """The recent reasons why this host did not answer."""
    return _notes().get(quote(host(url)), [])


def network_seems_down() -> bool:
    """Whether several attempts have failed, and no host has answered."""
    notes = _notes().values()
    return all(notes) and sum(map(len, notes)) >= 3


def _notes() -> dict[str, list[str]]:
    fresh = (file for file in _folder().glob("*") if time.time() - file.stat().st_mtime < NOTE_SECONDS)
    return {file.name: file.read_text().splitlines() for file in fresh}


def _folder() -> Path:
    return Path(os.environ.get(FOLDER_VARIABLE) or os.devnull)
