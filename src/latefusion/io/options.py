"""What the user says about how to read the files. Each field is a flag of the command line."""

from dataclasses import dataclass

LAYOUTS = ("labels", "scores", "binary", "long")
CASES = ("ignore", "keep")


@dataclass(frozen=True)
class ReadOptions:
    layout: str | None = None
    id_column: str | None = None
    no_id: bool = False
    header: bool | None = None
    ignore: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    classes: tuple[str, ...] | None = None
    case: str | None = None
    delimiter: str | None = None
    encoding: str | None = None
    truth_column: str | None = None
