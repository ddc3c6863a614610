"""Unpacking a tar or zip archive, so that its folder appears whole or not at all."""

import errno
import lzma
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import IO

from latefusion.errors import InputError

NOT_THE_ARCHIVES_FAULT = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EACCES, errno.EROFS}


class BadArchive(InputError):
    """The archive is damaged, is no archive, or would write outside its folder."""


def unpack(archive: Path, folder: Path) -> None:
    """Replace `folder` with the archive's files. The format is told by content. Links become copies."""
    staging = folder.with_name(f".{folder.name}.partial")
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir(parents=True)
    try:
        _extract(archive, staging)
        if folder.exists():
            # Moved aside first, so that a kill cannot leave half of it under its own name.
            old = folder.with_name(f".{folder.name}.old")
            shutil.rmtree(old, ignore_errors=True)
            shutil.rmtree(folder.rename(old))
        staging.rename(folder)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _extract(archive: Path, folder: Path) -> None:
    with archive.open("rb") as file:
        members = _zip_members if file.read(2) == b"PK" else _tar_members
        file.seek(0)
        try:
            for name, content in members(file):
                path = PureWindowsPath(name)  # takes either kind of slash as a separator
                if path.anchor or ".." in path.parts:
                    raise BadArchive(f"{archive} would write outside its folder ({name}). Get a sound copy.")
                target = folder.joinpath(*path.parts)
                target.parent.mkdir(parents=True, exist_ok=True)
                with target.open("wb") as output:
                    shutil.copyfileobj(content, output)
        except KeyError:
            raise BadArchive(f"{archive} holds a link that leads outside it. Get a sound copy.") from None
        except (
            OSError,
            EOFError,
            RuntimeError,  # an encrypted zip, an unknown compression, or links in a circle
            tarfile.TarError,
            zipfile.BadZipFile,
            zlib.error,
            lzma.LZMAError,
        ) as error:
            if isinstance(error, OSError) and error.errno in NOT_THE_ARCHIVES_FAULT:
                error.filename = error.filename or str(folder.parent)
                raise
            raise BadArchive(f"{archive} is damaged, or is not a tar or zip archive. Get it again.") from None


def _zip_members(file: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    with zipfile.ZipFile(file) as archive:
        for member in archive.infolist():
            if not member.filename.endswith(("/", "\\")):
                with archive.open(member) as content:
                    yield member.filename, content


def _tar_members(file: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    with tarfile.open(fileobj=file) as archive:
        for member in archive:
            if content := archive.extractfile(member):
                yield member.name, content
        # tarfile takes a cut or a bad header for the end, and stops short of gzip's checksum.
        stream = archive.fileobj
        stream.seek(archive.offset)
        if stream.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise EOFError
        while stream.read(1 << 20):
            pass
