"""Encoders with random weights, from a folder to a view, against transformers used as their cards say."""

import json

import numpy as np
import pytest
import torch
import transformers as hf
from PIL import Image
from safetensors.torch import load_file, save_file
from view_examples import close, image_dataset, noise, table_of, write_wave

from latefusion.errors import InputError
from latefusion.pipeline.store import read_arrays
from latefusion.pipeline.views import jobs
from latefusion.pipeline.views.weights import fetch_weights

SMALL = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
PATCHES = {**SMALL, "image_size": 32, "patch_size": 8}
VOCABULARY = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "cat", "dog", "sat"]
TEXTS = ["a cat", "dog", "a dog sat " * 9, "A dog"]
IMAGES = [noise(40, 55), noise(70, 33, seed=1)]
SOUNDS = [np.random.default_rng(n).integers(-9000, 9000, n) / 32768 for n in (3200, 9600, 3200 + 1)]


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def save(folder, model, *processors):
    for part in (model, *processors):
        part.save_pretrained(folder / "model")
    return model.eval()


def view_of(folder, cells, layer="pool", **network):
    """Through the three jobs, in two shards."""
    table_of(folder, x=cells).write(manifest := folder / "manifest.json")
    network = {"name": "net", "model": f"hf/{folder}/model", **network}
    fetch_weights(
        weights := folder / "net.weights", model=network["model"], weights=None, checksum=None, data_dir=None
    )
    for shard in (1, 2):
        settings = [layer], False, False, [shard, 2], {"wanted": "cpu", "required": False}, 1
        jobs.extract_shard(folder / f"{shard}", manifest, weights, "x", network, *settings)
    view = {"network": "net", "layer": layer, "column": "x"}
    jobs.collect(folder / "view", manifest, [folder / "1", folder / "2"], view, "embedding")
    return read_arrays(folder / "view", "features")["values"]


def tokenizer():
    return hf.BertTokenizer({word: at for at, word in enumerate(VOCABULARY)}, model_max_length=20)


def bert(folder, kind=hf.BertModel):
    return save(folder, kind(hf.BertConfig(vocab_size=len(VOCABULARY), **SMALL)), tokenizer())


def tokens_of(texts, limit=20):
    return tokenizer()(texts, padding=True, truncation=True, max_length=limit, return_tensors="pt")


def masked_mean(states, tokens):
    mask = tokens["attention_mask"][..., None]
    return (states * mask).sum(1) / mask.sum(1)


def image_processor():
    return hf.BitImageProcessor(size={"shortest_edge": 36}, crop_size={"height": 32, "width": 32})


def pixels():
    return image_processor()([Image.fromarray(image) for image in IMAGES], return_tensors="pt")


def sound_files(folder, sounds=SOUNDS):
    return [write_wave(folder / f"{at}.wav", samples) for at, samples in enumerate(sounds)]


def test_a_text_is_the_mean_of_its_tokens_and_an_empty_cell_is_missing(tmp_path):
    model, tokens = bert(tmp_path, hf.BertForMaskedLM).bert, tokens_of(TEXTS)  # it has no pooler's weights
    values = view_of(tmp_path, [""] * 5 + TEXTS)
    assert np.isnan(values[:5]).all()
    close(values[5:], masked_mean(model(**tokens).last_hidden_state, tokens).numpy())
    inner = model(**tokens, output_hidden_states=True).hidden_states[0]
    close(view_of(tmp_path, TEXTS, "embeddings"), masked_mean(inner, tokens).numpy())


def test_an_encoder_with_a_decoder_gives_its_encoders_tokens(tmp_path):
    config = hf.T5Config(vocab_size=len(VOCABULARY), d_model=16, d_kv=4, d_ff=16, num_layers=1, num_heads=2)
    model, tokens = save(tmp_path, hf.T5Model(config), tokenizer()), tokens_of(TEXTS)
    states = model.encoder(tokens["input_ids"], tokens["attention_mask"]).last_hidden_state
    close(view_of(tmp_path, TEXTS), masked_mean(states, tokens).numpy())


@pytest.mark.parametrize(
    ("pooling", "expected"),
    [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, "first"),
        ({"pooling_mode_mean_tokens": True, "pooling_mode_mean_sqrt_len_tokens": False}, "mean"),
        ({"pooling_mode": "cls"}, "first"),
        ({"pooling_mode_max_tokens": True}, "max"),
        ({"pooling_mode_lasttoken": True}, "last"),
    ],
)
def test_a_sentence_transformer_takes_the_steps_in_its_files(pooling, expected, tmp_path):
    model, tokens, dense = bert(tmp_path), tokens_of(TEXTS, limit=6), torch.nn.Linear(16, 5)
    steps = {"Transformer": "", "Pooling": "1_Pooling", "Dense": "2_Dense", "Normalize": "3_Normalize"}
    activation = "torch.nn.modules.activation.Tanh"
    files = {
        "modules.json": [{"type": f"sentence_transformers.models.{k}", "path": v} for k, v in steps.items()],
        "sentence_bert_config.json": {"max_seq_length": 6},
        "1_Pooling/config.json": pooling,
        "2_Dense/config.json": {
            "in_features": 16,
            "out_features": 5,
            "bias": True,
            "activation_function": activation,
        },
    }
    for name, content in files.items():
        (path := tmp_path / "model" / name).parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(content))
    save_file(dense.state_dict(prefix="linear."), tmp_path / "model/2_Dense/model.safetensors")
    states = model(**tokens).last_hidden_state
    mask = tokens["attention_mask"]
    pooled = {
        "first": states[:, 0],
        "mean": masked_mean(states, tokens),
        "max": states.masked_fill(mask[..., None] == 0, -1e9).amax(1),
        "last": states[range(len(mask)), mask.sum(1) - 1],
    }
    values = dense(pooled[expected]).tanh()
    close(view_of(tmp_path, TEXTS), (values / values.norm(dim=1, keepdim=True)).numpy())
    (tmp_path / "model/1_Pooling/config.json").write_text('{"pooling_mode_weightedmean_tokens": true}')
    with pytest.raises(InputError, match="weightedmean, is not supported"):
        view_of(tmp_path, TEXTS)


@pytest.mark.parametrize(
    ("kind", "config"),
    [
        ("Dinov2Model", PATCHES),
        ("ViTModel", PATCHES),
        ("ViTForImageClassification", PATCHES),  # it has no pooler's weights
        ("ViTMAEModel", PATCHES),
    ],
)
def test_an_image_is_its_class_token(kind, config, tmp_path):
    model = getattr(hf, kind)
    model = save(tmp_path, model(model.config_class(**config)), image_processor()).base_model
    model.config.mask_ratio = 0.0
    values = view_of(tmp_path, image_dataset(tmp_path, IMAGES).paths)
    close(values, model(**pixels()).last_hidden_state[:, 0].numpy())


def test_a_convolutional_network_gives_what_its_classifier_reads(tmp_path):
    config = hf.ConvNextConfig(hidden_sizes=[4, 8], depths=[1, 1], num_stages=2)
    model = save(tmp_path, hf.ConvNextForImageClassification(config), image_processor())
    model.classifier = torch.nn.Identity()
    paths = image_dataset(tmp_path, IMAGES).paths
    close(view_of(tmp_path, paths), model(**pixels()).logits.numpy())
    stated = view_of(tmp_path, paths, resize=36, size=32, mean=[0.5] * 3, std=[0.1] * 3)
    moments = {"image_mean": [0.5] * 3, "image_std": [0.1] * 3}
    inputs = image_processor()([Image.fromarray(image) for image in IMAGES], return_tensors="pt", **moments)
    np.testing.assert_allclose(stated, model(**inputs).logits, atol=0.01)  # two libraries' bicubic


def test_clip_reads_whichever_modality_the_column_holds(tmp_path):
    text = {**SMALL, "vocab_size": len(VOCABULARY), "eos_token_id": 3, "bos_token_id": 2, "pad_token_id": 0}
    config = hf.CLIPConfig(text_config=text, vision_config=PATCHES, projection_dim=6)
    both = save(tmp_path, hf.CLIPModel(config), tokenizer(), image_processor())(
        **tokens_of(TEXTS), **pixels()
    )
    for cells, expected in [
        (TEXTS, both.text_embeds),
        (image_dataset(tmp_path, IMAGES).paths, both.image_embeds),
    ]:
        values = view_of(tmp_path, cells)
        close(values / np.linalg.norm(values, axis=1, keepdims=True), expected.numpy())


def test_siglip_reads_texts_that_are_padded_to_its_limit(tmp_path):
    text = {**SMALL, "vocab_size": len(VOCABULARY), "max_position_embeddings": 20, "projection_size": 16}
    config = hf.SiglipConfig(text_config=text, vision_config=PATCHES)
    tokens = tokenizer()(TEXTS, padding="max_length", truncation=True, return_tensors="pt")
    both = save(tmp_path, hf.SiglipModel(config), tokenizer(), image_processor())(**tokens, **pixels())
    for cells, expected in [
        (TEXTS, both.text_embeds),
        (image_dataset(tmp_path, IMAGES).paths, both.image_embeds),
    ]:
        values = view_of(tmp_path, cells)
        close(values / np.linalg.norm(values, axis=1, keepdims=True), expected.numpy())


@pytest.mark.filterwarnings("ignore:At least one mel filter")
def test_a_spectrogram_transformer_gives_its_pooled_output_for_each_piece_that_it_takes(tmp_path):
    sizes = {"num_mel_bins": 16, "max_length": 30}
    extractor = hf.ASTFeatureExtractor(**sizes)
    model = save(tmp_path, hf.ASTModel(hf.ASTConfig(**SMALL, **sizes)), extractor)
    inputs = extractor([SOUNDS[0], *np.split(SOUNDS[1], 2)], sampling_rate=16_000, return_tensors="pt")
    short, *halves = model(**inputs).pooler_output.numpy()
    close(view_of(tmp_path, sound_files(tmp_path, SOUNDS[:2])), np.array([short, np.mean(halves, axis=0)]))


def test_a_model_of_sound_and_text_is_refused(tmp_path):
    audio = {"depths": [1], "num_attention_heads": [2], "patch_embeds_hidden_size": 8, "hidden_size": 8}
    save(tmp_path, hf.ClapModel(hf.ClapConfig(text_config={**SMALL, "vocab_size": 9}, audio_config=audio)))
    with pytest.raises(InputError, match="function of your own"):
        view_of(tmp_path, TEXTS)


def test_whisper_is_the_mean_of_the_frames_that_hold_the_sound(tmp_path):
    sizes = {"d_model": 12, "encoder_layers": 1, "decoder_layers": 1, "max_source_positions": 50}
    tokens = {"vocab_size": 9, "pad_token_id": 0, "encoder_ffn_dim": 8, "decoder_ffn_dim": 8}
    extractor = hf.WhisperFeatureExtractor(chunk_length=1)
    model = save(tmp_path, hf.WhisperModel(hf.WhisperConfig(**sizes, **tokens)), extractor)
    inputs = extractor(SOUNDS, sampling_rate=16_000, return_tensors="pt")
    states = model.encoder(**inputs).last_hidden_state.numpy()
    expected = np.array([item[:frames].mean(0) for item, frames in zip(states, (10, 30, 11), strict=True)])
    close(view_of(tmp_path, sound_files(tmp_path)), expected)
    too_long = np.concatenate([SOUNDS[1], SOUNDS[1][::-1]])
    whole, *halves = view_of(tmp_path, sound_files(tmp_path, [too_long, *np.split(too_long, 2)]))
    close(whole, np.mean(halves, axis=0))


def test_wav2vec2_hears_each_sound_alone(tmp_path):
    convolutions = {"conv_dim": [4] * 7, "num_conv_pos_embeddings": 4, "num_conv_pos_embedding_groups": 2}
    extractor = hf.Wav2Vec2FeatureExtractor()
    model = save(tmp_path, hf.Wav2Vec2Model(hf.Wav2Vec2Config(**SMALL, **convolutions)), extractor)
    inputs = (extractor(sound, sampling_rate=16_000, return_tensors="pt") for sound in SOUNDS)
    expected = torch.cat([model(**one).last_hidden_state.mean(1) for one in inputs])
    close(view_of(tmp_path, sound_files(tmp_path)), expected.numpy())


def test_a_bad_layer_column_or_folder_is_named(tmp_path):
    bert(tmp_path)
    with pytest.raises(InputError, match="layer of network 'net': 'logits'"):
        view_of(tmp_path, TEXTS, "logits")
    with pytest.raises(InputError, match=r"'net' reads text, but the column 'x' .* paths of images"):
        view_of(tmp_path, ["cat/1.jpg"])
    tensors = load_file(weights := tmp_path / "model/model.safetensors")
    save_file({name: tensor.clone() for name, tensor in tensors.items() if "query" not in name}, weights)
    with pytest.raises(InputError, match=r"network 'net'.*weights are whole"):
        view_of(tmp_path, TEXTS)
    (tmp_path / "model/tokenizer.json").unlink()
    with pytest.raises(InputError, match=r"network 'net'.*no vocabulary"):
        view_of(tmp_path, TEXTS)
