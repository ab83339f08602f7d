"""Many patients at a time: `ovarisk predict`, the upload page and the batch API."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2
import joblib
import numpy as np
import orjson
import polars as pl
from sklearn.linear_model import LogisticRegression

from benchmarks.harness import (
    OVARISK,
    best_runs,
    best_seconds,
    duration,
    new_seed,
    report,
    report_speedup,
    run_measured,
)
from benchmarks.load import measure_load, on_core
from ovarisk import load_models
from ovarisk.cohorts.formats.writing import write_table
from ovarisk.cohorts.simulator import simulate
from ovarisk.instruments.registry import load_instruments
from ovarisk.instruments.tool import Tool
from tests.support import BMJ, free_port, listening, serving

PEER = [sys.executable, Path(__file__).with_name("peer_script.py")]
PEER_NAME = "pandas, six scikit-learn models and numpy.linalg.solve"


def save_peer_models(path):
    """LR-PC2's own coefficients in scikit-learn estimators, so that the two results can be compared."""
    file, models = load_models()["lr-pc2"].file, {}
    for score in file.formulas[0].scores:
        model = LogisticRegression()
        model.classes_, model.intercept_ = np.array([0, 1]), np.array([score.intercept])
        model.coef_ = np.array([[term.coefficient for term in score.terms]])
        pair = file.classes.index(score.favours[0]), file.classes.index(score.over[0])
        models[pair] = [term.variable for term in score.terms], model
    joblib.dump((file.classes, models), path)


def predict(source, target):
    return [*OVARISK, "predict", source, "--model", "lr-pc2", "-o", target]


def report_memory(path, seconds, megabytes, most=500):
    report(path, f"{megabytes:.0f} MB, {duration(seconds)}", target=f"under {most} MB", met=megabytes < most)


def as_clinics_write_it(cohort):
    remarks = np.random.default_rng(0).choice(["left ovary; seen twice", "Référée par le médecin", ""], len(cohort))
    answers = pl.col(pl.Boolean).replace_strict({True: "Yes", False: "No"}, return_dtype=pl.String)
    return cohort.with_columns(answers, remarks=remarks).write_csv(separator=";", decimal_comma=True)


def with_the_tools_findings(cohort):
    others = ["late_postmenopause", "intra_abdominal_metastases", "two_locules", "incomplete_septum"]
    others += ["peritoneal_nodules", "ascites_other_cause"]
    random = np.random.default_rng(0)
    return cohort.with_columns(
        cyst_content=random.choice(["anechoic", "mixed", "ground_glass"], len(cohort)),
        classic_lesion=pl.lit("none"),
        colour_score=random.integers(2, 5, len(cohort)),
        postmenopausal=pl.col("age_years") > 50,
        **dict.fromkeys(others, False),
    )


def report_ratio(path, seconds, other, other_seconds, most):
    ratio = seconds / other_seconds
    report(
        path,
        duration(seconds),
        f"{other}: {duration(other_seconds)}",
        f"{ratio:.2f} of it",
        f"{most} or less",
        ratio <= most,
    )


def text_files(cohort, folder, models):
    source, messy, ours, theirs = (folder / f"{name}.csv" for name in ("in", "messy", "ours", "theirs"))
    cohort.write_csv(source)
    messy.write_text(as_clinics_write_it(cohort), "utf-8")
    commands = [predict(messy, ours), predict(source, ours), [*PEER, models, source, theirs]]
    (messy_seconds, _), (seconds, megabytes), (peer, _) = best_runs(commands, 5)
    risks = [pl.read_csv(path, columns=["lr-pc2_metastatic"]).to_numpy() for path in (ours, theirs)]
    np.testing.assert_allclose(*risks, atol=1e-9)
    report_speedup("A million rows, CSV to CSV", seconds, PEER_NAME, peer, target=8)
    report_memory("Memory for a million rows", seconds, megabytes)
    report_ratio(
        "The same with Yes/No, decimal commas and a text column", messy_seconds, "the clean file", seconds, 1.3
    )

    with_the_tools_findings(cohort).write_csv(source)
    tools = [f"--model={own.id}" for own in load_instruments().tools.values() if isinstance(own, Tool)]
    (seconds, _), (one_model, _) = best_runs(
        [[*OVARISK, "predict", source, *tools, "-o", ours], predict(source, ours)], 3
    )
    report_ratio("A million rows through every rule-based tool", seconds, "through one model", one_model, 1)

    good = cohort.head(200_000).drop("outcome")
    good.write_csv(source)
    good.select(pl.format("see note {}", pl.int_range(pl.len())).alias(name) for name in good.columns).write_csv(messy)
    (junk, _), (seconds, _) = run_measured(predict(messy, ours), statuses=(1,)), run_measured(predict(source, ours))
    report_ratio("200,000 rows in which every cell is a different remark", junk, "good rows", seconds, 3)

    write_table([cohort] * 10, source)
    report_memory("Memory for ten million rows", *run_measured(predict(source, ours)))
    write_table([cohort] * 10, folder / "in.parquet")
    report_memory("The same, Parquet to Parquet", *run_measured(predict(folder / "in.parquet", folder / "out.parquet")))

    write_table(cohort.head(5), source)
    imports = [sys.executable, "-c", "import polars, numpy, pydantic"]
    (seconds, _), (floor, _) = best_runs([[*OVARISK, "predict", source, "-o", ours], imports], 9)
    report_ratio("Five rows, command to exit", seconds, "importing polars, numpy and pydantic", floor, 1.5)


def workbooks(cohort, folder, models):
    source, scored = folder / "in.xlsx", folder / "out.xlsx"
    write_table(cohort.head(50_000), source)
    every_model = [*OVARISK, "predict", source, "-o", scored]
    (seconds, _), measured = best_runs([predict(source, scored), every_model], 2)
    peer, _ = run_measured([*PEER, models, source, scored])
    report_speedup("50,000 rows, .xlsx to .xlsx", seconds, "the same script", peer, target=6)
    report_memory("The same with every model", *measured, most=300)


def batch(cohort):
    patients, port = cohort.drop("outcome").head(10_000).to_dicts(), free_port()
    with listening(on_core(0, [*OVARISK, "serve", "--port", port]), port) as server, httpx2.Client() as client:
        url, body = f"{server.url}/api/v1/models/lr-pc2", orjson.dumps(patients)
        singles = measure_load(f"{url}/predict", patients[:1000], 3).rate
        seconds = best_seconds(lambda: client.post(f"{url}/batch", content=body).raise_for_status(), 9)
    peer = "single calls, 16 at a time"
    report_speedup("Batch API, 10,000 patients", seconds, peer, len(patients) / singles, target=10)


def upload(cohort):
    with serving() as server, httpx2.Client(base_url=server.url, timeout=120) as client:

        def send(path, content, file_format="csv"):
            client.post(path, files={"file": ("audit.csv", content)}, data={"format": file_format}).raise_for_status()

        clinic, large = (cohort.head(rows).write_csv().encode() for rows in (2000, 200_000))
        report("Upload page, preview of 2,000 rows", duration(best_seconds(lambda: send("/spreadsheet", clinic))))
        seconds = best_seconds(lambda: send("/spreadsheet/scored", large), 2)
        report("Upload page, 200,000 rows with every model", duration(seconds))
        with ThreadPoolExecutor(1) as thread, httpx2.Client(base_url=server.url) as other:
            job, waits = thread.submit(send, "/spreadsheet/scored", large), []
            while not job.done():
                waits.append(best_seconds(lambda: other.post("/api/v1/predict", json=BMJ).raise_for_status(), 1))
                time.sleep(0.005)
            job.result()
        report("A single prediction meanwhile", f"median {duration(np.median(waits))}, longest {duration(max(waits))}")


def main():
    cohort = pl.DataFrame(simulate(1_000_000, new_seed()))
    with TemporaryDirectory() as folder:
        save_peer_models(models := Path(folder) / "peer.joblib")
        text_files(cohort, Path(folder), models)
        workbooks(cohort, Path(folder), models)
    batch(cohort)
    upload(cohort)


if __name__ == "__main__":
    main()
