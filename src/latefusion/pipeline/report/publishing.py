"""Copying a suite's report, tables and figures to the folder that is committed."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from latefusion.atomic import atomic_path, write_text


def publish(output: object, *, page: str, index: str, contents: Sequence[str], folder: str) -> None:
    """The page links the figures that lie beside it. Copies of files that the suite lacks are removed."""
    home = Path(folder)
    copies = {home / Path(source).relative_to(Path(page).parent): source for source in [*contents, index]}
    for copy, source in copies.items():
        copy.parent.mkdir(parents=True, exist_ok=True)
        with atomic_path(copy) as temporary:
            shutil.copyfile(source, temporary)
    for stale in {*home.glob("tables/*"), *home.glob("figures/*")} - set(copies):
        stale.unlink()
    embedded = r'<img data-file="([^"]+)" src="data:[^"]+"'
    write_text(
        home / Path(page).name, re.sub(embedded, r'<img src="\1"', Path(page).read_text(encoding="utf-8"))
    )
