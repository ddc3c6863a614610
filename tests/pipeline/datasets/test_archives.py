import errno
import io
import tarfile

import pytest
from tiny_datasets import tar, write_files, zipped

from latefusion.pipeline.datasets.archives import BadArchive, unpack

FILES = {"a/été.txt": b"x" * 512, "./b c.txt": bytes(range(256)) * 2}


def unpacked(tmp_path, content):
    archive = write_files(tmp_path, {"archive.tar.gz": content}) / "archive.tar.gz"
    unpack(archive, tmp_path / "out")
    files = (path for path in (tmp_path / "out").rglob("*") if path.is_file())
    return {path.name: path.read_bytes() for path in files}


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def with_link(kind, destination):
    buffer = io.BytesIO(tar({"file": b"content"}, ""))
    with tarfile.open(fileobj=buffer, mode="a") as archive:
        link = tarfile.TarInfo("link")
        link.type, link.linkname = kind, destination
        archive.addfile(link)
    return buffer.getvalue()


def flipped(content, at):
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


@pytest.mark.parametrize("kind", ["", "gz", "bz2", "xz", "zip"])
def test_the_format_is_told_by_content_and_old_files_go(tmp_path, kind):
    write_files(tmp_path, {"out/old": b"", ".out.partial/from a killed run": b""})
    content = zipped(FILES) if kind == "zip" else tar(FILES, kind)
    assert unpacked(tmp_path, content) == {"été.txt": FILES["a/été.txt"], "b c.txt": FILES["./b c.txt"]}
    assert names(tmp_path) == ["archive.tar.gz", "out"]


@pytest.mark.parametrize("pack", [tar, zipped])
@pytest.mark.parametrize("name", ["../outside", "a/../../outside", "..\\outside", "{tmp}/outside"])
def test_nothing_is_written_outside_the_folder(tmp_path, pack, name):
    content = pack({"fine": b"", name.format(tmp=tmp_path): b""})
    if pack is tar and "../" in name:
        with pytest.raises(BadArchive, match=r"unsafe to unpack.*outside"):
            unpacked(tmp_path, content)
        assert names(tmp_path) == ["archive.tar.gz"]
    else:  # such a name is cut down to one inside the folder
        assert len(unpacked(tmp_path, content)) == 2
        assert names(tmp_path) == ["archive.tar.gz", "out"]


@pytest.mark.parametrize("kind", [tarfile.SYMTYPE, tarfile.LNKTYPE])
def test_links_are_followed_and_may_not_lead_out(tmp_path, kind):
    assert unpacked(tmp_path, with_link(kind, "file"))["link"] == b"content"
    with pytest.raises(BadArchive, match="link"):
        unpacked(tmp_path, with_link(kind, "../archive.tar.gz"))


DAMAGED = {
    "cut between members": tar({"a": b"x" * 512, "b": b"y"}, "")[:1024],
    "cut gzip": tar(FILES)[:-30],
    "wrong gzip checksum": flipped(tar(FILES), -6),
    "cut zip": zipped(FILES)[:-30],
    "flipped bit in a zip": flipped(zipped(FILES), 100),
    "web page": b"<html></html>",
    "empty": b"",
}


@pytest.mark.parametrize("damage", DAMAGED)
def test_a_damaged_archive_leaves_no_folder(tmp_path, damage):
    with pytest.raises(BadArchive, match="damaged"):
        unpacked(tmp_path, DAMAGED[damage])
    assert names(tmp_path) == ["archive.tar.gz"]


def test_a_full_disk_is_not_blamed_on_the_archive(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    content = tar(FILES)
    monkeypatch.setattr(tarfile, "copyfileobj", full)
    with pytest.raises(OSError, match="No space"):
        unpacked(tmp_path, content)
    assert names(tmp_path) == ["archive.tar.gz"]
