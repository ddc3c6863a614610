"""Which hosts are down, learnt quickly and shared within a run, so that a dead network costs seconds."""

import atexit
import os
import shutil
import socket
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, urlsplit

from requests.utils import get_environ_proxies, prepend_scheme_if_needed, select_proxy

FOLDER_VARIABLE = "LATEFUSION_OUTAGES"
NOTE_SECONDS = 120
# Just longer than a resolver waits before it asks its second name server.
CONNECT_SECONDS = 6.0
# With this many hosts down, the fault is probably the network, and the rest get less patience.
MANY_HOSTS, HASTY_SECONDS = 4, 2.0


def share_within_run() -> None:
    """Let this process's children share their notes. The folder is new, so no earlier run is trusted."""
    if _folder() is None:
        os.environ[FOLDER_VARIABLE] = folder = tempfile.mkdtemp(prefix="latefusion-outages-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)


def host(url: str) -> str:
    return urlsplit(url).netloc.rpartition("@")[2]


def note(url: str, reason: str) -> None:
    if folder := _folder():
        with suppress(OSError):
            (folder / _key(url)).write_text(reason, encoding="utf-8")


def survey(urls: Sequence[str]) -> Iterator[tuple[str, str | None]]:
    """Each address with the reason why its host is down, or None. All hosts are tried at once."""
    known = _notes()
    deadline = time.monotonic() + (CONNECT_SECONDS if len(known) < MANY_HOSTS else HASTY_SECONDS)
    probes = {url: _probe(url) for url in urls if _key(url) not in known}
    for url in urls:
        if url not in probes:
            yield url, known[_key(url)]
            continue
        try:
            reason = probes[url].result(max(0, deadline - time.monotonic()))
        except TimeoutError:
            reason = "no answer"
        if reason:
            note(url, reason)
        yield url, reason


def _probe(url: str) -> Future[str | None]:
    outcome: Future[str | None] = Future()

    def connect() -> None:
        try:
            proxy = select_proxy(url, get_environ_proxies(url))
            first_hop = urlsplit(prepend_scheme_if_needed(proxy, "http") if proxy else url)
            port = first_hop.port or (443 if first_hop.scheme == "https" else 80)
            # Half the time, so that a second address (IPv4 after IPv6) gets its turn.
            socket.create_connection((first_hop.hostname, port), CONNECT_SECONDS / 2).close()
            outcome.set_result(None)
        except socket.gaierror:
            outcome.set_result("its name does not resolve")
        except (OSError, ValueError) as error:
            outcome.set_result((getattr(error, "strerror", None) or str(error)).lower())

    # A name look-up cannot be interrupted, and a daemon thread does not hold up the exit.
    threading.Thread(target=connect, daemon=True).start()
    return outcome


def _key(url: str) -> str:
    return quote(f"{urlsplit(url).scheme} {host(url)}", safe="")


def _folder() -> Path | None:
    folder = os.environ.get(FOLDER_VARIABLE)
    return Path(folder) if folder and Path(folder).is_dir() else None


def _notes() -> dict[str, str]:
    folder = _folder()
    files = folder.iterdir() if folder else ()
    fresh = (file for file in files if time.time() - file.stat().st_mtime < NOTE_SECONDS)
    return {file.name: reason for file in fresh if (reason := file.read_text(encoding="utf-8"))}
