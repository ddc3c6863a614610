"""Fetching one file: mirrors, retries, resumption and checksums. The target appears whole or not at all."""

import fcntl
import hashlib
import os
import re
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import requests
import urllib3

from latefusion.errors import InputError
from latefusion.pipeline.datasets import host_status

RETRY_PAUSES = (0.5, 2.0)
READ_SECONDS = 20.0
PROGRESS_SECONDS = 10.0
CHUNK_BYTES = 1 << 16
PASSING_STATUSES = {408, 429, 500, 502, 503, 504}
WEB_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype|!--|\?xml|html|head|body|meta|script|title)", re.I)


class Unavailable(InputError):
    """No mirror gave the file. `reason` is the part of the message that says why."""

    def __init__(self, message: str, reason: str = "") -> None:
        super().__init__(message)
        self.reason = reason


class _Refused(Exception):
    """This mirror will not give the file."""


class _Interrupted(Exception):
    """Another try at this mirror may succeed."""


def download(urls: Sequence[str], target: Path, *, checksum: str | None = None) -> None:
    """Put the file at `target`, from the first mirror that has it, unless a sound copy is there already.

    `checksum` is "sha256:HEX", "sha1:HEX" or "md5:HEX"; HEX may be only the start of the digest.
    """
    if _is_sound(target, checksum):
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    reasons = []
    with _partial_file(target) as partial:
        if _is_sound(target, checksum):  # another job fetched it while this one waited
            return
        for url, outage in host_status.survey(urls):
            try:
                if outage:
                    raise _Refused(outage)
                _fetch(url, partial, target, checksum)
            except _Refused as refusal:
                reasons.append(f"{host_status.host(url)}: {refusal}")
            else:
                os.fsync(partial.fileno())
                Path(partial.name).replace(target)
                return
    reason = "; ".join(dict.fromkeys(reasons)) or "no address is known"
    origin = f" from {urls[0]}" if urls else ""
    raise Unavailable(
        f"{target.name} could not be downloaded ({reason}). Get it by hand{origin} and put it at {target}.",
        reason,
    )


def digest(path: Path, algorithm: str = "sha256") -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.new(algorithm, usedforsecurity=False)).hexdigest()


def matches(path: Path, checksum: str) -> bool:
    if not re.fullmatch(r"(sha256|sha1|md5):[0-9a-f]+", checksum.lower()):
        raise InputError(f"{checksum!r} is not a checksum. Write sha256:HEX, sha1:HEX or md5:HEX.")
    algorithm, expected = checksum.lower().split(":")
    return digest(path, algorithm).startswith(expected)


def _is_sound(target: Path, checksum: str | None) -> bool:
    return target.is_file() and _fault(target, target, checksum) is None


def _fault(path: Path, target: Path, checksum: str | None) -> str | None:
    with path.open("rb") as file:
        start = file.read(512)
    if checksum and matches(path, checksum):
        return None
    if not start:
        return "it sent an empty file"
    if target.suffix not in (".html", ".htm", ".xml") and WEB_PAGE.match(start):
        return "it sent a web page in place of the file"
    return "its file has the wrong checksum" if checksum else None


@contextmanager
def _partial_file(target: Path) -> Iterator[BinaryIO]:
    """The file in which a download grows, held by one job at a time. It outlives a kill, to be resumed."""
    path = target.with_name(f".{target.name}.partial")
    while True:
        with path.open("ab") as file:
            with suppress(OSError):  # some cluster file systems have no locks
                fcntl.flock(file, fcntl.LOCK_EX)
            if not _is_at(file, path):
                continue  # the job that held the lock moved or removed it
            try:
                yield file
            except OSError as error:
                error.filename = error.filename or str(target)  # a full disk should name the file
                path.unlink(missing_ok=True)
                raise
            finally:
                if _is_at(file, path) and not path.stat().st_size:
                    path.unlink()
            return


def _is_at(file: BinaryIO, path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(file.fileno()), path.stat())
    except FileNotFoundError:
        return False


def _fetch(url: str, partial: BinaryIO, target: Path, checksum: str | None) -> None:
    pauses = iter(RETRY_PAUSES)
    furthest = 0
    while True:
        if not checksum:  # nothing would show that two pieces belong to the same file
            partial.truncate(0)
        start = partial.seek(0, os.SEEK_END)
        try:
            resumed = _transfer(url, partial, start, target.name)
        except _Interrupted as interruption:
            if checksum and partial.tell() > furthest + CHUNK_BYTES:  # still gaining, so keep trying
                pauses, furthest = iter(RETRY_PAUSES), partial.tell()
            if (pause := next(pauses, None)) is None:
                raise _Refused(interruption) from None
            time.sleep(pause)
            continue
        fault = _fault(Path(partial.name), target, checksum)
        if fault is None:
            return
        partial.truncate(0)
        if not resumed:  # otherwise the earlier piece may be to blame
            raise _Refused(fault)


def _transfer(url: str, partial: BinaryIO, start: int, name: str) -> bool:
    """Complete `partial` from byte `start`. Says whether its earlier bytes were kept."""
    with _request(url, start) as response:
        status = response.status_code
        if start and status == 416:  # there is nothing after `start`
            return True
        if status not in (200, 206):
            raise (_Interrupted if status in PASSING_STATUSES else _Refused)(f"HTTP status {status}")
        if status == 200:
            start = partial.seek(partial.truncate(0))
        length = response.headers.get("Content-Length", "")
        total = f" of {(start + int(length)) / 1e6:,.0f}" if length.isdigit() else ""
        reported = time.monotonic()
        try:
            # Undecoded, since some servers label a .tar.gz as gzip-encoded.
            for chunk in response.raw.stream(CHUNK_BYTES, decode_content=False):
                partial.write(chunk)
                if time.monotonic() - reported > PROGRESS_SECONDS:
                    print(f"{name}: {partial.tell() / 1e6:,.0f}{total} MB", file=sys.stderr, flush=True)
                    reported = time.monotonic()
        except urllib3.exceptions.HTTPError:
            raise _Interrupted("the transfer was cut short") from None
        finally:
            partial.flush()
    return start > 0


def _request(url: str, start: int) -> requests.Response:
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
    try:
        return requests.get(
            url, headers=headers, stream=True, timeout=(host_status.CONNECT_SECONDS, READ_SECONDS)
        )
    except requests.exceptions.SSLError:
        raise _Refused("its certificate could not be verified") from None
    except (requests.Timeout, requests.exceptions.ProxyError) as error:
        reason = "no answer" if isinstance(error, requests.Timeout) else "the proxy does not reach it"
        host_status.note(url, reason)
        raise _Refused(reason) from None
    except requests.ConnectionError:
        raise _Interrupted("the connection failed") from None
    except requests.RequestException as error:
        raise _Refused(error) from None
