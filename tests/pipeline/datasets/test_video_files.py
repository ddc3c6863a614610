import av
from tiny_datasets import video, write_files

from latefusion.pipeline.datasets.video_files import decode_frames

LATIN_TITLE = "été à Paris".encode("latin-1")


def test_a_video_whose_title_is_not_utf8_is_kept_and_read(load, data_dir):
    content = video(0, title=LATIN_TITLE)
    assert LATIN_TITLE in content
    write_files(data_dir / "clips", {"a/old.avi": content, "a/bad.avi": b"broken", "b/new.avi": video(1)})
    manifest = load("mine", {"kind": "folders", "path": "clips"}, skip_unreadable=True)
    assert manifest.ids == ["a/old.avi", "b/new.avi"]
    assert len(list(decode_frames(data_dir / "clips/a/old.avi"))) == 4


def test_pyav_19_is_not_given_the_argument_that_it_dropped(tmp_path, monkeypatch):
    write_files(tmp_path, {"a.avi": video(0)})
    installed = av.open
    monkeypatch.setattr(av, "__version__", "19.1.0")
    monkeypatch.setattr(av, "open", lambda file, mode: installed(file, mode))
    assert len(list(decode_frames(tmp_path / "a.avi"))) == 4
