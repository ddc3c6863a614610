"""Which device ran each network, for the report. It is noted beside each output, not in it."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from latefusion.atomic import write_text
from latefusion.pipeline.store import Location


def record_device(output: Location, device: str) -> None:
    write_text(f"{output}.device", device)


def describe_devices(manifests: Iterable[Location]) -> dict[str, str]:
    """An entry of the provenance: the cached networks of these datasets, by the device that ran them."""
    networks: dict[str, set[str]] = defaultdict(set)
    for manifest in map(Path, manifests):
        cache, dataset = manifest.parents[1], manifest.stem
        outputs = {path: path.parents[1].name for path in cache.glob(f"extracted/{dataset}/*/*/*.npz")}
        outputs |= {path: f"training {path.stem}" for path in cache.glob(f"trained/{dataset}/*.npz")}
        for output, network in outputs.items():
            note = Path(f"{output}.device")
            networks[note.read_text(encoding="utf-8") if note.is_file() else "Not recorded"].add(network)
    found = [f"{device}: {', '.join(sorted(names))}" for device, names in sorted(networks.items())]
    return {"Networks ran on": "; ".join(found)} if found else {}
