"""Unpacking a tar or zip archive, so that its folder appears whole or not at all."""

import errno
import lzma
import shutil
import tarfile
import zipfile
from pathlib import Path

from latefusion.errors import DAMAGE, InputError

NOT_THE_ARCHIVES_FAULT = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EACCES, errno.EROFS}


class BadArchive(InputError):
    """The archive is damaged, is no archive, or would write outside its folder."""


def unpack(archive: Path, folder: Path) -> None:
    """Replace `folder` with the archive's files. The format is told by content."""
    if not hasattr(tarfile, "data_filter"):
        raise InputError(f"Unpacking {archive} safely needs Python 3.11.4. Upgrade, or unpack it yourself.")
    staging = folder.absolute().with_name(f".{folder.name}.partial")
    shutil.rmtree(staging, ignore_errors=True)
    (new := staging / "new").mkdir(parents=True)
    try:
        with archive.open("rb") as file:
            is_zip = file.read(2) == b"PK"
        if is_zip:
            with zipfile.ZipFile(archive) as zipped:
                zipped.extractall(new)
        else:
            _untar(archive, new)
        if folder.exists():
            folder.rename(staging / "old")  # so that a kill cannot leave half of it under its own name
        new.rename(folder)
    except tarfile.FilterError as error:
        raise BadArchive(f"{archive} is unsafe to unpack: {error}. Get a sound copy.") from None
    except (*DAMAGE, tarfile.TarError, lzma.LZMAError) as error:
        if isinstance(error, OSError) and error.errno in NOT_THE_ARCHIVES_FAULT:
            error.filename = error.filename or str(folder)
            raise
        raise BadArchive(f"{archive} is damaged, or is not a tar or zip archive. Get it again.") from None
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _untar(path: Path, folder: Path) -> None:
    with tarfile.open(path) as archive:
        archive.extractall(folder, filter="data")
        # tarfile takes a cut or a bad header for the end, and stops short of gzip's checksum.
        archive.fileobj.seek(archive.offset)
        if archive.fileobj.read(-1)[: tarfile.BLOCKSIZE] != bytes(tarfile.BLOCKSIZE):
            raise EOFError
