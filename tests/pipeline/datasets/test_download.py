import gzip
import hashlib
import resource
import shutil
import signal
import ssl
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from tiny_datasets import Server, checksum

from latefusion.errors import InputError
from latefusion.pipeline.datasets import download as module
from latefusion.pipeline.datasets.download import Unavailable, download

CONTENT = np.random.default_rng(0).bytes(1_000_000)
SUM = checksum(CONTENT)


@pytest.fixture
def target(tmp_path):
    return tmp_path / "down loads" / "file.bin"


@pytest.fixture
def url(server):
    server.files["file"] = CONTENT
    return server.url("file")


def leave_partial(target, content):
    target.parent.mkdir()
    target.with_name(".file.bin.partial").write_bytes(content)


@pytest.mark.parametrize("algorithm", ["md5", "sha1", "sha256"])
def test_the_start_of_a_digest_is_enough_and_a_sound_file_is_fetched_once(server, url, target, algorithm):
    prefix = hashlib.new(algorithm, CONTENT).hexdigest()[:8].upper()
    for _ in range(2):
        download([url], target, checksum=f"{algorithm}:{prefix}")
    assert target.read_bytes() == CONTENT
    assert list(target.parent.iterdir()) == [target]
    assert len(server.requests) == 1


def test_a_checksum_without_digits_verifies_nothing_and_is_refused(url, target):
    with pytest.raises(InputError, match="not a checksum"):
        download([url], target, checksum="sha256:")


def test_bad_mirrors_are_passed_over(server, url, target):
    server.files |= {"page": b"\n<!DOCTYPE html><p>Moved", "other": b"other", "empty": b""}
    bad = ["http://mirror.invalid/file", *map(server.url, ["gone", "page", "other", "empty"])]
    with pytest.raises(Unavailable) as failure:
        download(bad, target, checksum=SUM)
    for part in ("does not resolve", "404", "web page", "wrong checksum", "empty"):
        assert part in str(failure.value)
    assert not list(target.parent.iterdir())
    download([*bad, url], target, checksum=SUM)
    assert target.read_bytes() == CONTENT


def test_a_web_page_is_refused_without_a_checksum_too(server, target):
    server.files["page"] = b"<html>Sign in</html>"
    with pytest.raises(Unavailable, match="web page"):
        download([server.url("page")], target)


def test_a_busy_server_is_asked_again(server, url, target):
    server.faults["file"] = [503, 429]
    download([url], target)
    assert target.read_bytes() == CONTENT


def test_a_server_that_says_how_long_to_wait_is_heeded(server, url, target, monkeypatch):
    monkeypatch.setattr(time, "sleep", (pauses := []).append)
    server.faults["file"], server.headers["Retry-After"] = [429], "47"
    download([url], target)
    assert 47 in pauses
    assert target.read_bytes() == CONTENT


def test_a_cut_transfer_resumes_for_as_long_as_it_gains(server, url, target):
    server.faults["file"] = ["cut"] * 4
    download([url], target, checksum=SUM)
    assert target.read_bytes() == CONTENT
    assert [start for _, start in server.requests] == [0, 500_000, 750_000, 875_000, 937_500]


@pytest.mark.parametrize("expected", [None, SUM])
def test_a_transfer_that_is_always_cut_is_no_result(server, url, target, expected):
    server.ranges, server.faults["file"] = False, ["cut"] * 20
    with pytest.raises(Unavailable, match="cut short"):
        download([url], target, checksum=expected)
    assert not target.exists()
    server.faults.clear()
    download([url], target, checksum=expected)
    assert target.read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("left", "starts"),
    [(CONTENT[:300], [300]), (CONTENT, [len(CONTENT)]), (b"junk", [4, 0])],
    ids=["start", "whole", "junk"],
)
def test_what_a_killed_run_left_is_resumed_or_discarded(server, url, target, left, starts):
    leave_partial(target, left)
    download([url], target, checksum=SUM)
    assert target.read_bytes() == CONTENT
    assert [start for _, start in server.requests] == starts


@pytest.mark.parametrize("version", [{"ETag": '"one"'}, {"Last-Modified": "Mon, 03 May 2010 10:00:00 GMT"}])
def test_without_a_checksum_the_same_version_resumes_in_this_run_and_the_next(server, url, target, version):
    server.headers, server.faults["file"] = version, ["cut", "cut", 404]
    with pytest.raises(Unavailable, match="404"):
        download([url], target)
    download([url], target)
    assert target.read_bytes() == CONTENT
    assert [start for _, start in server.requests] == [0, 500_000, 750_000, 750_000]
    assert {path.name for path in target.parent.iterdir()} == {"file.bin", ".file.bin.origin"}


def test_without_a_checksum_a_new_address_replaces_the_file_of_the_old_one(server, url, target):
    server.files["second"] = b"the second run"
    for urls in ([url], [server.url("second"), url]):
        download(urls, target)
    assert target.read_bytes() == CONTENT and len(server.requests) == 1
    download([server.url("second")], target)
    assert target.read_bytes() == b"the second run"
    with pytest.raises(Unavailable):
        download([server.url("gone")], target)
    target.write_bytes(b"put here by hand")
    download([server.url("gone")], target)
    assert target.read_bytes() == b"put here by hand"


@pytest.mark.parametrize("heeds_if_range", [True, False])
def test_pieces_of_two_versions_are_never_joined(server, url, target, heeds_if_range):
    server.headers["ETag"], server.faults["file"] = '"one"', ["cut", 404]
    with pytest.raises(Unavailable):
        download([url], target)
    server.headers["ETag"], server.files["file"], server.heeds_if_range = (
        '"two"',
        CONTENT[::-1],
        heeds_if_range,
    )
    download([url], target)
    assert target.read_bytes() == CONTENT[::-1]


def test_without_a_checksum_or_a_version_nothing_is_resumed(url, target):
    leave_partial(target, b"junk")
    download([url], target)
    assert target.read_bytes() == CONTENT


def test_an_archive_labelled_as_gzip_encoded_keeps_its_bytes(server, target):
    server.files["a.tar.gz"] = packed = gzip.compress(b"content")
    download([server.url("a.tar.gz")], target)
    assert target.read_bytes() == packed


def test_jobs_that_want_the_same_file_fetch_it_once(server, url, target):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: download([url], target, checksum=SUM), range(4)))
    assert target.read_bytes() == CONTENT
    assert len(server.requests) == 1
    assert list(target.parent.iterdir()) == [target]


def test_a_write_that_fails_names_the_file_and_leaves_nothing(url, target):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    assert signal.getsignal(signal.SIGXFSZ) == signal.SIG_IGN  # so the write fails, as on a full disk
    resource.setrlimit(resource.RLIMIT_FSIZE, (900_000, limits[1]))
    try:
        with pytest.raises(OSError, match=r"file\.bin"):
            download([url], target, checksum=SUM)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not list(target.parent.iterdir())


def test_a_long_transfer_shows_progress(url, target, monkeypatch, caplog):
    monkeypatch.setattr("latefusion.progress.PROGRESS_SECONDS", -1)
    download([url], target)
    assert "file.bin, blocks of 100 kB: 9 of 10" in caplog.text


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_an_untrusted_certificate_is_refused(tmp_path, target):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = ["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=127.0.0.1"]
    subprocess.run([*command, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with Server(context=context) as server, pytest.raises(Unavailable, match="certificate"):
        server.files["file"] = CONTENT
        download([server.url("file")], target)


def test_slow_replies_fail_no_other_file_of_their_host(server, url, target, monkeypatch):
    monkeypatch.setattr(module, "READ_SECONDS", 0.2)
    server.faults |= {"file": ["stall"], "slow": ["stall"] * 4}
    for _ in range(2):
        with pytest.raises(Unavailable, match="no answer"):
            download([server.url("slow")], target)
        download([url], target)
        assert target.read_bytes() == CONTENT
        target.unlink()


def test_a_proxy_is_used_for_hosts_that_only_it_can_reach(server, target, monkeypatch):
    server.files["http://mirror.invalid/file"[1:]] = CONTENT  # the server drops a path's first character
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv("http_proxy", server.url(""))
    download(["http://mirror.invalid/file"], target)
    assert target.read_bytes() == CONTENT
