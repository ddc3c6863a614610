"""Unpacking a tar or zip archive, so that its folder appears whole or not at all."""

import errno
import lzma
import shutil
import tarfile
from pathlib import Path, PureWindowsPath

import pooch

from latefusion.errors import DAMAGE, InputError

NOT_THE_ARCHIVES_FAULT = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EACCES, errno.EROFS}

pooch.get_logger().setLevel("WARNING")


class BadArchive(InputError):
    """The archive is damaged, is no archive, or would write outside its folder."""


def unpack(archive: Path, folder: Path) -> None:
    """Replace `folder` with the archive's files. The format is told by content. Links become copies."""
    staging = folder.absolute().with_name(f".{folder.name}.partial")
    shutil.rmtree(staging, ignore_errors=True)
    (new := staging / "new").mkdir(parents=True)
    try:
        with archive.open("rb") as file:
            is_zip = file.read(2) == b"PK"
        if is_zip:
            pooch.Unzip(extract_dir=str(new))(str(archive), "download", None)
        else:
            _untar(archive, new)
        if folder.exists():
            folder.rename(staging / "old")  # so that a kill cannot leave half of it under its own name
        new.rename(folder)
    except BadArchive:
        raise
    except KeyError:
        raise BadArchive(f"{archive} holds a link that leads outside it. Get a sound copy.") from None
    except (*DAMAGE, tarfile.TarError, lzma.LZMAError) as error:
        if isinstance(error, OSError) and error.errno in NOT_THE_ARCHIVES_FAULT:
            error.filename = error.filename or str(folder)
            raise
        raise BadArchive(f"{archive} is damaged, or is not a tar or zip archive. Get it again.") from None
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _untar(path: Path, folder: Path) -> None:
    """In place of pooch's `Untar`, which lets an archive write anywhere on Python 3.11."""
    with tarfile.open(path) as archive:
        for member in archive:
            name = PureWindowsPath(member.name)  # takes either kind of slash as a separator
            if name.anchor or ".." in name.parts:
                raise BadArchive(f"{path} would write outside its folder ({member.name}). Get a sound copy.")
            if content := archive.extractfile(member):  # follows links within the archive alone
                target = folder.joinpath(*name.parts)
                target.parent.mkdir(parents=True, exist_ok=True)
                with target.open("wb") as output:
                    shutil.copyfileobj(content, output)
        # tarfile takes a cut or a bad header for the end, and stops short of gzip's checksum.
        archive.fileobj.seek(archive.offset)
        if archive.fileobj.read(-1)[: tarfile.BLOCKSIZE] != bytes(tarfile.BLOCKSIZE):
            raise EOFError
