"""Each method's colour and marker, which are the same in every figure of every suite."""

from typing import Any

from latefusion.pipeline.measurements import VIEW
from latefusion.pipeline.report.results import Results

GREY = "#8A8A8A"
# Mostly from Okabe and Ito's palette and Paul Tol's. Markers tell apart what colour alone may not.
LOOKS = {
    "hcmf": ("#D55E00", "D"),
    "asf": ("#0072B2", "o"),
    "rcec": ("#E69F00", "s"),
    "auto": ("#009E73", "^"),
    "stacking": ("#882255", "v"),
    "vote": ("#4D4D4D", "X"),
    "mean": ("#56B4E9", "P"),
    "lpboost": ("#CC79A7", "p"),
    "fwot": ("#999933", "h"),
    "weighting": ("#44AA99", "<"),
    "mkl": ("#332288", ">"),
    "rlf": ("#117733", "d"),
    "grlf": ("#AA4499", "D"),
    "dawid_skene": ("#8C564B", "s"),
    "bwa": ("#6677DD", "d"),
    "ebcc": ("#EE6677", "o"),
    "greedy": ("#B8860B", "^"),
    "kernel_average": ("#EE8866", "^"),
    "simple_mkl": ("#5E3C99", "v"),
    "average_late_fusion": ("#17BECF", "o"),
}
SPARE_COLOURS = ("#000000", "#E7007F", "#7F00FF", "#005F73", "#5C8A00", "#0033CC", "#A0522D", "#FF2A2A")
VARIANT_MARKERS = "os^vPX<>"


def look(results: Results, method: Any) -> dict[str, Any]:
    """Keywords for `plot`. A variant of a method has that method's colour, and a hollow marker of its own."""
    bases, users = (
        {name: row["base"] for name, row in results.suite["methods"].items()},
        results.users_methods,
    )
    base = bases.get(method, method)
    if method.startswith(VIEW) or method == "best_view":
        return {"color": GREY, "marker": "s"}
    if base not in LOOKS or method in users:
        others = [name for name in bases if bases[name] not in LOOKS or name in users]
        lap, place = divmod([*others, method].index(method), len(SPARE_COLOURS))
        # The user's are stars. When the colours run out, the marker gets one more corner.
        marker = (
            {"marker": (5 + lap, 1, 0), "markersize": 7} if method in users else {"marker": (4 + lap, 0, 0)}
        )
        return {"color": SPARE_COLOURS[place], **marker}
    if base == method:
        return dict(zip(("color", "marker"), LOOKS[base], strict=True))
    return variant_look(base, [name for name in bases if bases[name] == base != name].index(method))


def variant_look(method: str, number: int) -> dict[str, Any]:
    marker = VARIANT_MARKERS[number % len(VARIANT_MARKERS)]
    return {"color": LOOKS[method][0], "marker": marker, "markerfacecolor": "white"}


def method_label(results: Results, method: Any) -> str:
    title = results.method_title(method)
    return shortened(title) + (" (yours)" if method in results.users_methods else "")


def shortened(name: str, width: int = 28) -> str:
    """Cut in the middle, since names that share a start often differ at the end."""
    name = " ".join(name.split())
    return name if len(name) <= width else f"{name[: width // 2]}…{name[-((width - 1) // 2) :]}"
