"""The papers' claims, which the other experiments state and judge, side by side."""

from latefusion.pipeline.experiments import Experiment

EXPERIMENT = Experiment(
    "The evidence for the verdicts",
    lambda _: (),
    [f"{__name__}.report"],
    reads_all=True,
    tables={
        "claims": "The papers' claims, each with a verdict computed from this suite's results.",
        "claim_differences": "The differences behind the verdicts, in points.",
    },
    figures={
        "claims": "The HCMF paper's claims: our difference on each dataset, beside the paper's own.",
        "claims_rlf": "The RLF poster's claims: our difference in each setting, beside the poster's own.",
    },
)
