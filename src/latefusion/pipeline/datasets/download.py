"""Fetching one file: mirrors, resumption and checksums. The target appears whole or not at all."""

import fcntl
import hashlib
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import requests
import urllib3
from requests.adapters import HTTPAdapter

from latefusion.errors import InputError
from latefusion.progress import progress

RETRY = urllib3.Retry(
    connect=0,
    read=1,
    other=0,
    status=4,
    status_forcelist=(408, 429, 500, 502, 503, 504),
    backoff_factor=0.5,
    retry_after_max=300,
    raise_on_status=False,
)
CONNECT_SECONDS = 6.0
READ_SECONDS = 20.0
WEB_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype|!--|\?xml|html|head|body|meta|script|title)", re.I)


class Unavailable(InputError):
    """A mirror did not give the file, or none did. The caller says where to put it by hand."""


def origin_note(target: Path) -> Path:
    """Without a checksum, only its address tells a kept file from another of the same name."""
    return target.with_name(f".{target.name}.origin")


def download(urls: Sequence[str], target: Path, *, checksum: str | None = None) -> None:
    """Put the file at `target`, from the first mirror that has it, unless a sound copy is there already.

    `checksum` is "sha256:HEX", "sha1:HEX" or "md5:HEX"; HEX may be only the start of the digest.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    # Both outlive a kill. The second says which version of the file the first is the start of.
    partial, version = (target.with_name(f".{target.name}.{suffix}") for suffix in ("partial", "version"))
    origin = origin_note(target)
    reasons = []
    with version.open("a") as lock:
        with suppress(OSError):  # some cluster file systems have no locks
            fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            if not checksum and origin.is_file() and origin.read_text() not in map(_mark, urls):
                target.unlink(missing_ok=True)
                origin.unlink()
            if target.is_file() and not _fault(target, target, checksum):
                return
            for url in urls:
                try:
                    _fetch(url, target, checksum, partial, version)
                except Unavailable as refusal:
                    reasons.append(f"{urlsplit(url).netloc.rpartition('@')[2]}: {refusal}")
                else:
                    if not checksum:
                        origin.write_text(_mark(url))
                    return
        except OSError as error:
            error.filename = error.filename or str(target)  # a full disk should name the file
            partial.unlink(missing_ok=True)
            raise
        finally:
            if not partial.exists():
                version.unlink(missing_ok=True)
    raise Unavailable("; ".join(dict.fromkeys(reasons)) or "no address is known")


def digest(path: Path, algorithm: str = "sha256") -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


def matches(path: Path, checksum: str) -> bool:
    if not re.fullmatch(r"(sha256|sha1|md5):[0-9a-f]+", checksum.lower()):
        raise InputError(f"{checksum!r} is not a checksum. Write sha256:HEX, sha1:HEX or md5:HEX.")
    algorithm, expected = checksum.lower().split(":")
    return digest(path, algorithm).startswith(expected)


def _mark(url: str) -> str:
    """A digest, since an address may hold a password."""
    return hashlib.sha256(url.encode()).hexdigest()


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


def _fetch(url: str, target: Path, checksum: str | None, partial: Path, version: Path) -> None:
    """Ask for the rest of `partial` until it is whole, or three tries have gained nothing."""
    furthest = tries = 0
    while tries < 3:
        start = partial.stat().st_size if partial.exists() else 0
        furthest, tries = max(start, furthest), 1 if start > furthest else tries + 1
        # Without a checksum, only the server can tell that two pieces belong to one file.
        condition = {} if checksum else {"If-Range": version.read_text() if version.exists() else ""}
        resume = {"Range": f"bytes={start}-", **condition} if start and all(condition.values()) else {}
        with _request(url, resume) as reply:
            resumed = bool(resume) and reply.status_code in (206, 416)  # 416: nothing follows `start`
            if not resumed and reply.status_code != 200:
                raise Unavailable(f"HTTP status {reply.status_code}")
            if not resumed:
                partial.write_bytes(b"")
                version.write_text(_version(reply))
            try:
                if reply.ok:
                    _append(reply, partial, target.name)
            except urllib3.exceptions.HTTPError:
                continue
        changed = not checksum and _version(reply) not in ("", version.read_text())  # If-Range was ignored
        if not (fault := "its file changed" if changed else _fault(partial, target, checksum)):
            partial.replace(target)
            return
        partial.unlink()
        if not resumed:  # otherwise the earlier piece may be to blame
            raise Unavailable(fault)
    raise Unavailable("the transfer was cut short")


def _version(reply: requests.Response) -> str:
    """What If-Range accepts: a strong tag, or else the date."""
    tag = reply.headers.get("ETag", "")
    return tag if tag.startswith('"') else reply.headers.get("Last-Modified", "")


def _append(reply: requests.Response, partial: Path, name: str) -> None:
    # Undecoded, since some servers label a .tar.gz as gzip-encoded.
    chunks = reply.raw.stream(100_000, decode_content=False)
    total = -(-(reply.raw.length_remaining or 0) // 100_000) or None
    with partial.open("ab") as file:
        file.writelines(progress(chunks, f"{name}, blocks of 100 kB", total))
        file.flush()
        os.fsync(file.fileno())


def _request(url: str, headers: dict[str, str]) -> requests.Response:
    session = requests.Session()
    session.adapters["http://"] = session.adapters["https://"] = HTTPAdapter(max_retries=RETRY)
    session.headers["Accept-Encoding"] = "identity"
    try:
        return session.get(url, headers=headers, stream=True, timeout=(CONNECT_SECONDS, READ_SECONDS))
    except requests.exceptions.SSLError:
        raise Unavailable("its certificate could not be verified") from None
    except (OSError, ValueError) as error:
        unknown = "NameResolutionError" in str(error)
        raise Unavailable("its name does not resolve" if unknown else "no answer") from None
