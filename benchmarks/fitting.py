"""`ovarisk fit` and `ovarisk compare`, from start to exit, at the paper's 754 patients and at ten times that.

The slowest fits are also timed in release 2dd2277, which had no ranges. That needs a clone with its history, and for
the Soochow markers OVARISK_REFERENCE_DIR.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import OVARISK, best_runs, duration, new_seed, report, report_speedup, run_measured
from ovarisk.learning import MLR_SET, R1U_SETS

PEER = [sys.executable, Path(__file__).with_name("peer_cross_validation.py")]
SETS = json.dumps([list(R1U_SETS.values()), MLR_SET])
# The peer would take over a minute for the usual 1,000.
SAMPLES = 200
RELEASE = "2dd2277"


def simulated(folder, patients, seed):
    cohort = Path(folder, f"{patients}.csv")
    subprocess.run([*OVARISK, "simulate", f"--patients={patients}", f"--seed={seed}", "-o", cohort], check=True)
    return cohort


def against_release(seed):
    with TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=Path(__file__).parents[1])
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        small, large = ([simulated(folder, patients, seed), "--outcome", "outcome"] for patients in (754, 5000))
        jobs = [
            ("klr-pc", "754 patients", small),
            ("mklr", "754 patients", small),
            ("step-lr-pc", "5,000 patients", large),
        ]
        if reference := os.environ.get("OVARISK_REFERENCE_DIR"):
            soochow = [Path(reference, "data/soochow/all.csv"), "--outcome=TYPE", "--exclude=NEU", "--missing=impute"]
            jobs.append(("lr-pc2", "all of Soochow's markers", soochow))
        for method, name, data in jobs:
            command = [
                *OVARISK,
                "fit",
                *data,
                "--method",
                method,
                "--allow-patient-data",
                "-o",
                Path(folder, "model.json"),
            ]
            (ours, _), (released, _) = best_runs([command, ["env", f"PYTHONPATH={folder}/app", *command]], 5)
            report_speedup(f"`fit --method {method}` with ranges, {name}", ours, f"release {RELEASE}", released, 3)


def against_scikit_learn(seed):
    with TemporaryDirectory() as folder:
        output = Path(folder, "output")
        for patients, repeats in ((754, 3), (7540, 1)):
            cohort = simulated(folder, patients, seed)
            fit, compare = ([*OVARISK, command, cohort, "--outcome", "outcome"] for command in ("fit", "compare"))
            for path, command in {
                "`fit --method lr-pc2`": [*fit, "--method", "lr-pc2"],
                "`fit --method ls-svm`": [*fit, "--method", "ls-svm"],
                "`compare`, default methods, with the report": compare,
            }.items():
                seconds, megabytes = run_measured([*command, "-o", output])
                report(f"{path}, {patients:,} patients", f"{duration(seconds)}, {megabytes:,.0f} MB")
            for samples in (SAMPLES, 0):
                flags = ["--method", "lr-pc2", "mlr", f"--repeats={repeats}", f"--bootstrap={samples}", "--workers=1"]
                report_speedup(
                    f"`compare` of lr-pc2 and mlr, {patients:,} patients, {repeats} × 5 folds, {samples} samples",
                    run_measured([*compare, *flags])[0],
                    "scikit-learn script",
                    run_measured([*PEER, cohort, SETS, str(repeats), str(samples)])[0],
                )


def main():
    seed = new_seed()
    against_release(seed)
    against_scikit_learn(seed)


if __name__ == "__main__":
    main()
