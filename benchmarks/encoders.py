"""DINOv2-small, MiniLM and Whisper-tiny with real weights, against transformers used as their cards say.

It reads the tables of `multimodal` from --data-dir, and the weights from there or from the hub. Times are
CPU seconds of one thread, without loading the models.
"""

import csv
import tempfile
import time
import wave
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch
import transformers
from PIL import Image
from scipy.signal import resample

from benchmarks.measure import Row, main, ratio
from latefusion.pipeline.datasets.media import read_sound
from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.views.catalogue import Network
from latefusion.pipeline.views.device import choose_device
from latefusion.pipeline.views.extraction import extract
from latefusion.pipeline.views.hugging_face import load_encoder
from latefusion.pipeline.views.inference import LayerReader
from latefusion.pipeline.views.weights import fetch_weights, folder_of

BATCH = 32
Embed = Callable[[list[str], Path], torch.Tensor]


def dinov2(weights: Path) -> Embed:
    """Its card takes the last state of the class token."""
    processor = transformers.AutoImageProcessor.from_pretrained(weights)
    model = transformers.AutoModel.from_pretrained(weights)

    def embed(cells: list[str], folder: Path) -> torch.Tensor:
        inputs = processor(images=[Image.open(folder / cell) for cell in cells], return_tensors="pt")
        return model(**inputs).last_hidden_state[:, 0]

    return embed


def minilm(weights: Path) -> Embed:
    """Its card takes the mean of at most 256 tokens, without the padding."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(weights)
    model = transformers.AutoModel.from_pretrained(weights)

    def embed(cells: list[str], folder: Path) -> torch.Tensor:
        inputs = tokenizer(cells, padding=True, truncation=True, max_length=256, return_tensors="pt")
        mask = inputs["attention_mask"][..., None]
        return (model(**inputs).last_hidden_state * mask).sum(1) / mask.sum(1)

    return embed


def as_whisper_reads(path: Path) -> np.ndarray:
    """Its makers resample with FFmpeg, as we do."""
    return read_sound(path, 16_000)


def through_scipy(path: Path) -> np.ndarray:
    with wave.open(str(path)) as file:
        stored = np.frombuffer(file.readframes(file.getnframes()), "<i2") / 32768
        return resample(stored, len(stored) * 16_000 // file.getframerate())


def whisper(weights: Path, samples: Callable[[Path], np.ndarray] = as_whisper_reads) -> Embed:
    """Its card names no pooling. This is the mean of the frames that the extractor marks as sound."""
    extractor = transformers.AutoFeatureExtractor.from_pretrained(weights)
    encoder = transformers.AutoModel.from_pretrained(weights).encoder

    def embed(cells: list[str], folder: Path) -> torch.Tensor:
        sounds = [samples(folder / cell) for cell in cells]
        inputs = extractor(sounds, sampling_rate=16_000, return_attention_mask=True, return_tensors="pt")
        mask = inputs["attention_mask"][:, ::2, None]
        return (encoder(inputs["input_features"]).last_hidden_state * mask).sum(1) / mask.sum(1)

    return embed


CASES = [
    ("facebook/dinov2-small", dinov2, "pascal_sentence.csv", "image", "image", 16),
    ("sentence-transformers/all-MiniLM-L6-v2", minilm, "pascal_sentence.csv", "caption", "text", 200),
    ("openai/whisper-tiny", whisper, "spoken_digits.csv", "audio", "sound", 12),
]


def least_cosine(ours: torch.Tensor, theirs: torch.Tensor) -> float:
    return float(torch.cosine_similarity(ours.double(), theirs.double()).min())


def run(data_dir: Path | None, threads: int) -> Iterator[Row]:
    for name, plain, table, column, reads, count in CASES:
        against, target = f"transformers, batches of {BATCH}", "cosine 0.999"
        if not data_dir or not (data_dir / "items" / table).is_file():
            yield Row(name, against, f"not run: --data-dir has no items/{table}", "", None, target, None)
            continue
        folder = data_dir / "items"
        with (folder / table).open(encoding="utf-8", newline="") as file:
            cells = [row[column] for row in csv.DictReader(file)]
        cells = cells[:: len(cells) // count][:count]
        manifest = Manifest(table, "table", str(folder), [], cells, [], [], [], columns={column: cells})
        with tempfile.TemporaryDirectory() as scratch, torch.inference_mode():
            network, weights = Network(name, f"hf/{name}"), Path(scratch, "net.weights")
            fetch_weights(weights, network.model, None, None, data_dir)
            model, embed = load_encoder(network, folder_of(weights), reads), plain(folder_of(weights))
            reader = LayerReader(network, model, ["pool"], choose_device("cpu"))
            start = time.process_time()
            ours = torch.from_numpy(extract(reader, manifest, range(count), column)["pool"])
            middle = time.process_time()
            theirs = torch.cat([embed(cells[at : at + BATCH], folder) for at in range(0, count, BATCH)])
            speed = ratio(time.process_time() - middle, middle - start)
            answers = f"least cosine {(cosine := least_cosine(ours, theirs)):.6f}"
            if plain is whisper:
                other = whisper(folder_of(weights), through_scipy)(cells, folder)
                answers += f"; {least_cosine(ours, other):.6f} if SciPy resamples from 8 kHz"
        yield Row(f"{name}, {count} items", against, speed, answers, None, target, cosine >= 0.999)


if __name__ == "__main__":
    main(run)
