"""Run the benchmarks, each in a process of its own so that none warms or crowds the next."""

import subprocess
import sys

from benchmarks.measure import arguments
from latefusion.pipeline.provenance import made_here

MODULES = (
    "hcmf",
    "aggregation",
    "scale",
    "baselines",
    "rlf",
    "extraction",
    "encoders",
    "svm",
    "command_line",
    "small_commands",
    "arena",
    "ablation",
    "robustness",
    "intervals",
    "few_labels",
)


def main() -> None:
    parser = arguments()
    parser.add_argument("--only", nargs="+", choices=MODULES, default=MODULES)
    options = parser.parse_args()
    shared = [
        f"--threads={options.threads}",
        *([f"--data-dir={options.data_dir}"] if options.data_dir else []),
    ]
    for name, value in made_here().items():
        print(f"{name}: {value}")
    failed = []
    for module in options.only:
        print(f"\n## {module}\n", flush=True)
        if subprocess.run([sys.executable, "-m", f"benchmarks.{module}", *shared]).returncode:
            failed.append(module)
    if failed:
        sys.exit(f"These benchmarks did not finish: {', '.join(failed)}")


main()
