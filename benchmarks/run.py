"""Run the benchmarks, and print their figures as a table. Inputs are written once, then kept in the work folder."""

import argparse
import compileall
import os
import platform
import tempfile
from functools import partial
from pathlib import Path

from against_peer import against_peer
from calibration import calibration, calibration_from_files
from ceiling import writers_ceiling
from classification import classify_null, classify_planted
from comparisons import comparisons
from diversity import greiff2015, intervals, profile
from everyday import nothing_new, startup
from features import features
from fingerprints import fingerprints
from growth import growth
from inputs import compressed, formats
from measure import Bench
from report_size import report_size

import airrhouse.cli

_BASELINE = Path(__file__).resolve().parents[2] / "shared" / "peers" / "baseline.py"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help="the parts to run; all by default")
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir()) / "airrhouse-benchmarks")
    parser.add_argument("--baseline", type=Path, default=_BASELINE, help="the script that does the job with vdjtools")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    parts = {"peer": partial(against_peer, script=options.baseline)}
    parts |= {part.__name__: part for part in (startup, nothing_new, compressed, formats, growth, writers_ceiling)}
    parts |= {part.__name__: part for part in (comparisons, calibration, calibration_from_files, report_size)}
    parts |= {part.__name__: part for part in (profile, intervals, greiff2015, classify_planted, classify_null)}
    parts |= {part.__name__: part for part in (fingerprints, features)}
    if unknown := set(options.parts) - parts.keys():
        parser.error(f"{min(unknown)} is not one of {', '.join(parts)}")
    if "peer" in (options.parts or parts) and not options.baseline.is_file():
        parser.error(f"there is no {options.baseline}. Pass --baseline, or name other parts: {', '.join(parts)}")

    options.work.mkdir(parents=True, exist_ok=True)
    compileall.compile_dir(Path(airrhouse.cli.__file__).parent, quiet=1)
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
    print("| Work | Measured | Result | Target |\n|---|---|---|---|")
    for name in options.parts or parts:
        for figure in parts[name](Bench(options.work, options.repeats, options.seed)):
            print(figure, flush=True)


if __name__ == "__main__":
    main()
