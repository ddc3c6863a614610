"""Decoding a video file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av

from latefusion.errors import InputError
from latefusion.pipeline.store import Location


def decode_frames(path: Location) -> Iterator[av.VideoFrame]:
    # Before version 19, a title that is not UTF-8 needs this argument. From 19 on, it is refused.
    lenient: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
    cause = "it has no frames"
    try:
        with Path(path).open("rb") as file, av.open(file, "r", **lenient) as container:
            frames = container.decode(video=0) if container.streams.video else iter(())
            if (first := next(frames, None)) is not None:
                yield first
                yield from frames
                return
    except (av.FFmpegError, OSError) as error:
        cause = error.strerror or str(error)
    raise InputError(f"Cannot read the video {path}: {cause}. Replace it, or set `skip_unreadable: true`.")
