"""The public sets of stored predictions that the `arena` suite compares methods on."""

from typing import NamedTuple

from latefusion.pipeline.datasets.source import Settings


class Family(NamedTuple):
    repository: str  # on GitHub
    commit: str
    licence: str
    files: tuple[str, str]  # the predictions and the true labels


class PublicSet(NamedTuple):
    title: str
    items: int
    makers: str
    folder: str  # in its family's repository
    predictions_sha256: str
    truth_sha256: str


FAMILIES = {
    "crowd": Family(
        "yuan-li/truth-inference-at-scale",
        "621789b2d57324d3559dc973b2613d2296d73f55",
        "MIT",
        ("label.csv", "truth.csv"),
    ),
    "zoo": Family(
        "RobustML-Lab/model-selector",
        "6aa57e5750153bccb04c9e96946b726d14f5d3f1",
        "no licence stated",
        ("predictions.npy", "oracle.npy"),
    ),
}
# A name starts with its family's.
SETS = {
    "crowd__adult": PublicSet(
        "Adult content",
        11_040,
        "Ipeirotis et al.",
        "data/crowd_truth_inference/s5_AdultContent",
        "d72988724f7cdd628ce21fa1aaabecc4d03aef21bf59644d9e4033b774ac9a32",
        "1c52c5d528d16e031360d87ce384a80611bf23dedd5c7cfddf2c8ffc058772cb",
    ),
    "crowd__cf": PublicSet(
        "CrowdFlower",
        300,
        "CrowdFlower, and Venanzi et al. (2015)",
        "data/active-crowd-toolkit/CF",
        "b0f98ddc9afefffcaf9670f591a3441b1bfc3eab70f8e4c35746310962920f06",
        "8d8f1b773b310fa91e550658ef88baedc4c522ccd395a1ffa9c185327b88080f",
    ),
    "crowd__cf_amt": PublicSet(
        "CrowdFlower, Turk",
        300,
        "Venanzi et al. (2015)",
        "data/active-crowd-toolkit/CF_amt",
        "6b016e49c6a166960f83ec246350ad2fbb34229348e85db84809477f49f15c5a",
        "b6fb9e58d0f026751ad33a57c3dea28389c2b957b77271bb127380f5f0935b8b",
    ),
    "crowd__product": PublicSet(
        "Product matching",
        8_315,
        "Wang et al. (2012)",
        "data/crowd_truth_inference/d_jn-product",
        "525098daa3d9aa4919160ecef7daaf65a42d2b92c01ffbb5b5ff17b63110b366",
        "cd86cc6574fa1693520085eb4b4919e6676afbdffbf53b708edadeeb0150d2f6",
    ),
    "crowd__sp": PublicSet(
        "Sentence polarity",
        4_999,
        "Rodrigues et al. (2013)",
        "data/active-crowd-toolkit/SP",
        "f7925ededbb2586bb8c787d29d0dc0fc28103daee5d436e683b42d555780e467",
        "26546f7031104001c4aa134268fe0a5df74e35b5ca7e7b7e56967849024e3ab3",
    ),
    "crowd__sp_amt": PublicSet(
        "Sentence polarity, Turk",
        500,
        "Venanzi et al. (2015)",
        "data/active-crowd-toolkit/SP_amt",
        "c3ca981b7b64bde4ca2fed9b19bd3123a59e4d9b62a6931b2b61e0d8c8174a56",
        "0ef0eb520fc75972f4a586e1b639983ec204ce4eda363d726ccef4bc4ef42fe0",
    ),
    "crowd__trec": PublicSet(
        "TREC relevance",
        19_033,
        "The TREC 2011 crowdsourcing track",
        "data/SpectralMethodsMeetEM/trec",
        "8bfc1d6036ab5b9e489755db7ea89be80a1ec0fe523527cf7966cb52f662696b",
        "e66a5ae31d542fcf1dc929d568d2f9489245fe201e48ff322b7de1f19f9e5dd6",
    ),
    "crowd__zc_all": PublicSet(
        "ZenCrowd, all",
        2_040,
        "Demartini et al. (2012)",
        "data/active-crowd-toolkit/ZenCrowd_all",
        "2ff13aee821c35744ee94e11b5b0fb127ea33689b5fe35f3603caaecc6aaa289",
        "c9369759a8085f7b228277c4c067cfe35a7ceaf3a90ed524c3def878ede3c5c1",
    ),
    "crowd__zc_in": PublicSet(
        "ZenCrowd, India",
        2_040,
        "Demartini et al. (2012)",
        "data/active-crowd-toolkit/ZenCrowd_in",
        "bf5e8d2360cda1982fd4fbe70f489d61cfde4357b37f0945037eeb6f2340e47e",
        "584cc8c1f25e2aaed9d6affe656c2022109072785fcd2f6693993af3efa5974b",
    ),
    "crowd__zc_us": PublicSet(
        "ZenCrowd, US",
        2_040,
        "Demartini et al. (2012)",
        "data/active-crowd-toolkit/ZenCrowd_us",
        "0cac72c5ef33ec97f542630aa4131bd674973b0fd0dba857a7d0c20348df51ef",
        "545c2e0c9cd7fb91b9292584bd8bd73cbf1b25d2c48325e379dbf54eee87829e",
    ),
    "zoo__domain_drift": PublicSet(
        "Gas sensor drift",
        3_600,
        "Karimi et al. (2021)",
        "resources/datasets/domain_drift",
        "907988902d3b45fbb4a02d8455c0f33687462335ce61893d695fca7bec4b8ac5",
        "fd343fb30697193d7464d3d853331eef83c0219d70f8b737867e9968e6153db7",
    ),
    "zoo__emotion": PublicSet(
        "EmoContext",
        5_509,
        "Karimi et al. (2021)",
        "resources/datasets/emotion_detection",
        "8dd22a86d494ebf8b5b1d97c2f46f5c0105330293d5eec6994b1434f03be8b6f",
        "c0cacd2cb2fb775aacf8228b691b6931a1225ff5f1a27b94195681e5f5c6ba64",
    ),
    "zoo__glue_cola": PublicSet(
        "GLUE CoLA",
        1_043,
        "Okanovic et al. (2024), from Hugging Face models",
        "resources/datasets/glue/cola",
        "2c2469f0f98a058dfe41a0a9e3476a84c3db5f3609504319ecb16300402fe7b8",
        "ef77d59d742aa78c1771ba93f9891c616d803c4a53f975c423797ac75534310c",
    ),
    "zoo__glue_mrpc": PublicSet(
        "GLUE MRPC",
        408,
        "Okanovic et al. (2024), from Hugging Face models",
        "resources/datasets/glue/mrpc",
        "0af6f05f58d0061170d84bec17b182f0ef548d99ab694c1a0f10245386f22576",
        "75af27e2f6192983356556ec60b7ceecd5387fb25dbda77a525994b301387dfc",
    ),
    "zoo__glue_sst2": PublicSet(
        "GLUE SST-2",
        872,
        "Okanovic et al. (2024), from Hugging Face models",
        "resources/datasets/glue/sst2",
        "83ef13dbbcb8a4d1ef4113044fdd6a626ad77a1f66d78ecabcefd05de34e9595",
        "932b57d7ae373fe6fbc44207f04dc34590dcf19459a54101e839e8c9b496af05",
    ),
}


def as_source(name: str) -> Settings:
    """What a user would write under `sources` for this set."""
    known, family = SETS[name], name.partition("__")[0]
    repository, commit, licence, files = FAMILIES[family]
    site = f"https://raw.githubusercontent.com/{repository}/{commit}/{known.folder}"
    return {
        "title": known.title,
        "items": known.items,
        "family": family,
        "credit": f"{known.makers}; from {repository} ({licence}).",
        "files": [{"url": f"{site}/{files[0]}", "checksum": f"sha256:{known.predictions_sha256}"}],
        "truth": {"url": f"{site}/{files[1]}", "checksum": f"sha256:{known.truth_sha256}"},
    }
