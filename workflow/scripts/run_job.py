import sys
from pathlib import Path

# A checkout's jobs run its own source, which is what their recipes describe. A wheel has no src/.
sys.path.insert(0, str(Path(snakemake.scriptdir).resolve().parents[1] / "src"))

from latefusion.pipeline.job import run_job

run_job(snakemake)
