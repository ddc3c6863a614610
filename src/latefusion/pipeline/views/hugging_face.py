"""Encoders of images, text and sound from transformers, each with its own processor and pooling."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image
from safetensors.torch import load_file
from torch import Tensor, nn

from latefusion.arrays import Array
from latefusion.errors import InputError
from latefusion.pipeline.views.catalogue import Geometry, Network
from latefusion.pipeline.views.device import is_out_of_memory
from latefusion.pipeline.views.models import Batch, Inputs, Model, average
from latefusion.pipeline.views.pixels import centre_crop

# A model of two modalities, such as CLIP or SigLIP, has a method for the embedding of each.
TOWERS = {"image": "get_image_features", "text": "get_text_features"}
MAIN_INPUTS = {
    "pixel_values": "image",
    "input_values": "sound",
    "input_features": "sound",
    "input_ids": "text",
}
OWN_FUNCTION = "Call the model from a function of your own."
USUAL_TOKENS = 512  # for a model that states no limit
LONGEST_SECONDS, SHORTEST_SECONDS = 30, 0.1
# The ways in which sentence-transformers pools (n, tokens, d), by their names in its files.
POOLINGS: dict[str, Callable[[Tensor], Tensor]] = {
    "cls": lambda tokens: tokens[:, 0],
    "max": lambda tokens: tokens.amax(1),
    "mean": lambda tokens: tokens.mean(1),
    "lasttoken": lambda tokens: tokens[:, -1],
}


class Encoder(Model):
    """No batch is padded, so an item's features do not depend on the items beside it."""

    outputs = ("pool",)
    module: Any

    def run(self, batch: Batch, pool: bool) -> dict[str, Any]:
        inputs = {name: values for name, values in batch.items() if name != "share"}
        if len(_towers(self.module)) > 1:
            return {"pool": getattr(self.module, TOWERS[self.reads])(**inputs).pooler_output}
        encoder = self.module.get_encoder() if self.module.config.is_encoder_decoder else self.module
        return {"pool": self.embedding(encoder(**inputs))}

    def embedding(self, output: Any) -> Tensor:
        """The model's pooled output, or else its last states, which are then averaged."""
        pooled = output.get("pooler_output")
        return output.last_hidden_state if pooled is None else pooled


class ImageEncoder(Encoder):
    reads = "image"

    def __init__(self, module: Any, network: Network, folder: Path) -> None:
        self.module, self.geometry = module, None
        resample = network.interpolation and Image.Resampling[network.interpolation.upper()]
        stated = {"image_mean": network.mean, "image_std": network.std, "resample": resample}
        settings = {key: value for key, value in stated.items() if value is not None}
        self.processor = _read(transformers.AutoImageProcessor, folder, **settings)
        if network.size:
            own = Image.Resampling(self.processor.resample).name
            self.geometry = network.geometry(Geometry(network.size, network.size, own))
            self.processor.do_resize = self.processor.do_center_crop = False
        if hasattr(module.config, "mask_ratio"):  # MAE would hide three patches in four, at random
            module.config.mask_ratio = 0.0

    def prepare(self, item: Image.Image) -> list[Inputs]:
        image = Image.fromarray(centre_crop(item, self.geometry)) if self.geometry else item
        return [_alone(self.processor(images=image, return_tensors="pt"))]

    def embedding(self, output: Any) -> Tensor:
        """The class token where there is one, as the cards of ViT and DINOv2 advise.

        ViT's dense "pooler" is no part of that, and most checkpoints have no weights for it.
        """
        dense = hasattr(getattr(self.module, "pooler", None), "dense")
        has_token = hasattr(getattr(self.module, "embeddings", None), "cls_token")
        if has_token and (dense or output.get("pooler_output") is None):
            return output.last_hidden_state[:, 0]
        return super().embedding(output)

    def average(self, values: Tensor, batch: Batch) -> Tensor:
        height, width = batch["pixel_values"].shape[-2:]
        return average(values, height / width)


class TextEncoder(Encoder):
    """A sentence-transformers model is pooled as its files say, and any other by the mean of its tokens."""

    reads = "text"

    def __init__(self, module: Any, network: Network, folder: Path) -> None:
        self.module, self.tokenizer = module, _read(transformers.AutoTokenizer, folder)
        if len(self.tokenizer) <= len(self.tokenizer.all_special_tokens) + 1:
            raise ValueError("its tokenizer has no vocabulary. Save that in the model's folder too.")
        settings = _json(folder / "sentence_bert_config.json")
        self.lower = settings.get("do_lower_case", False)
        limit = settings.get("max_seq_length") or self.tokenizer.model_max_length
        positions = getattr(module.config.get_text_config(), "max_position_embeddings", 0)
        # RoBERTa's positions start at 2. A tokenizer without a limit has a huge one.
        self.limit = positions - 2 if 0 < positions < limit else limit if limit < 10**9 else USUAL_TOKENS
        self.poolings = ["mean"]
        self.head = nn.ModuleList()
        self.unit_length = False
        for step in _json(folder / "modules.json"):
            self._add(step["type"].rpartition(".")[2], folder / step["path"])

    def _add(self, kind: str, folder: Path) -> None:
        settings = _json(folder / "config.json")
        if kind == "Pooling":
            flagged = [key for key, chosen in settings.items() if key.startswith("pooling_mode_") and chosen]
            named = np.atleast_1d(settings.get("pooling_mode", flagged))
            self.poolings = [re.sub(r"^pooling_mode_|_tokens?$", "", name) for name in named]
            for name in set(self.poolings) - set(POOLINGS):
                raise ValueError(f"its pooling, {name}, is not supported. {OWN_FUNCTION}")
        elif kind == "Dense":
            linear = nn.Linear(settings["in_features"], settings["out_features"], settings["bias"])
            nn.ModuleDict({"linear": linear}).load_state_dict(load_file(folder / "model.safetensors"))
            self.head += [linear, getattr(nn, settings["activation_function"].rpartition(".")[2])()]
        elif kind == "Normalize":
            self.unit_length = True
        elif kind != "Transformer":
            raise ValueError(f"its step {kind} is not supported. {OWN_FUNCTION}")

    def prepare(self, item: str) -> list[Inputs]:
        # SigLIP reads its last position, and was trained with every text padded to the limit.
        padding = "max_length" if self.module.config.model_type.startswith("siglip") else False
        text = item.lower() if self.lower else item
        tokens = self.tokenizer(text, truncation=True, max_length=self.limit, padding=padding)
        return [{name: np.array(values, np.int64) for name, values in tokens.items()}]

    def embedding(self, output: Any) -> Tensor:
        values = torch.cat([POOLINGS[name](output.last_hidden_state) for name in self.poolings], dim=1)
        for layer in self.head:
            values = layer(values)
        return nn.functional.normalize(values) if self.unit_length else values

    def to(self, device: torch.device) -> None:
        self.module.to(device)
        self.head.to(device)


class SoundEncoder(Encoder):
    """A sound longer than the model takes is cut into equal pieces."""

    reads = "sound"

    def __init__(self, module: Any, network: Network, folder: Path) -> None:
        self.module, self.extractor = module, _read(transformers.AutoFeatureExtractor, folder)
        self.rate, known = self.extractor.sampling_rate, vars(self.extractor)
        self.padded_to = known.get("n_samples")  # Whisper's 30 seconds
        frames = known.get("max_length", 0)  # AST's, a hundred a second
        self.longest = self.padded_to or frames * self.rate // 100 or LONGEST_SECONDS * self.rate

    def prepare(self, item: Array) -> list[Inputs]:
        samples = np.pad(item, (0, max(0, int(SHORTEST_SECONDS * self.rate) - len(item))))
        return [
            _alone(self.extractor(piece, sampling_rate=self.rate, return_tensors="pt"))
            | {"share": np.array(len(piece) / (self.padded_to or len(piece)))}
            for piece in np.array_split(samples, -(-len(samples) // self.longest))
        ]

    def average(self, values: Tensor, batch: Batch) -> Tensor:
        """Over the frames that hold the sound, without those of the silence that fills Whisper's window."""
        if values.ndim != 3:
            return average(values)
        counts = (batch["share"] * values.shape[1] - 1e-6).ceil().int().tolist()
        return torch.stack([item[:count].float().mean(0) for item, count in zip(values, counts, strict=True)])


ENCODERS: dict[str, Callable[[Any, Network, Path], Encoder]] = {
    "image": ImageEncoder,
    "text": TextEncoder,
    "sound": SoundEncoder,
}


def load_encoder(network: Network, folder: Path, wanted: str) -> Encoder:
    """The model in `folder`. One of two modalities reads the `wanted` one, if it can."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        options = {"dtype": torch.float32, "output_loading_info": True, **network.options}
        module, loading = _read(transformers.AutoModel, folder, **options)
        # transformers draws what a checkpoint lacks at random. As NaN it shows if the features depend on it.
        for name, tensor in module.state_dict().items():
            if name in loading["missing_keys"] and tensor.is_floating_point():
                tensor.fill_(torch.nan)
        towers = _towers(module)
        joins_sound = hasattr(module, "get_audio_features")  # as CLAP does, with text
        if joins_sound or (len(towers) < 2 and module.main_input_name not in MAIN_INPUTS):
            raise ValueError(f"it encodes neither one modality, nor images and text. {OWN_FUNCTION}")
        readable = towers if len(towers) > 1 else [MAIN_INPUTS[module.main_input_name]]
        return ENCODERS[wanted if wanted in readable else readable[0]](module, network, folder)
    except Exception as error:  # each model's code fails in its own way
        if is_out_of_memory(error):
            raise
        cause = " ".join(str(error).split())[:300]
        raise InputError(f"Cannot load network {network.name!r} ({network.model}): {cause}") from None


def _towers(module: nn.Module) -> list[str]:
    return [modality for modality, method in TOWERS.items() if hasattr(module, method)]


def _read(kind: Any, folder: Path, **options: Any) -> Any:
    return kind.from_pretrained(folder, local_files_only=True, trust_remote_code=False, **options)


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.is_file() else {}


def _alone(batch: Any) -> Inputs:
    return {name: np.asarray(values[0]) for name, values in batch.items()}
