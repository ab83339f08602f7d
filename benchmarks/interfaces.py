"""Each feature through each interface that offers it, on a small and on a large input."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2
import polars as pl
import pyreadstat

from benchmarks.files import as_clinics_write_it, with_the_tools_findings
from benchmarks.harness import OVARISK, best_seconds, duration, heading, new_seed, run_measured
from ovarisk.clinical.examination import FINDINGS
from ovarisk.cohorts.formats.reading import read_table
from ovarisk.cohorts.formats.writing import write_frames
from ovarisk.cohorts.results.scores import score_table
from ovarisk.instruments.registry import load_instruments
from ovarisk.service.pages.calculator.questions import control_name
from ovarisk.studies import validate
from tests.patients import typed
from tests.service.hospital import HOOK, PREDICT, hook_call, questionnaire_response, several
from tests.studies.validation.imputation_coverage import MISSING
from tests.studies.validation.multicentre import multicentre
from tests.support import serving

SIZES = (500, 50_000)


def write_workbook(frame, path):
    with path.open("wb") as stream:
        write_frames([frame], stream, "xlsx")


WRITERS = {
    "CSV": pl.DataFrame.write_csv,
    "Yes/No CSV": lambda frame, path: path.write_text(as_clinics_write_it(frame), "utf-8"),
    ".xlsx": write_workbook,
    "SPSS": pyreadstat.write_sav,
}
SCORINGS = [*((name, "adnex") for name in WRITERS), *(("CSV", own) for own in ("o-rads", "rmi-1", "roma"))]


def row(name, *calls, repeats=2):
    print(f"| {name} |", *(f"{duration(best_seconds(call, repeats)) if call else ''} |" for call in calls), flush=True)


def posting(http, path, **request):
    return lambda: http.post(path, **request).raise_for_status()


def consultations(http, cohort):
    heading("consultation", "page", "`/assess`", "FHIR", "CDS Hooks")
    patients = cohort.select(name for name in cohort.columns if name in FINDINGS).drop("bilateral").to_dicts()
    for count in (1, 2, 10):
        case = several(patients[0], *patients[:count])
        form = {name: value for name, value in case.items() if name != "masses"}
        form |= {control_name(name, at): own for at, mass in enumerate(case["masses"]) for name, own in mass.items()}
        response = questionnaire_response(case)
        row(
            f"{count} {'mass' if count == 1 else 'masses'}",
            posting(http, "/", data=typed(form)),
            posting(http, "/api/v1/assess", json=case),
            posting(http, PREDICT, json=response),
            posting(http, HOOK, json=hook_call([response])),
            repeats=20,
        )


def scoring(http, cohort, folder):
    heading("scoring", "page, check", "page, download", "batch API", "command", "Python")
    instruments, file = load_instruments(), folder / "cohort"
    for kind, own in SCORINGS:
        for size in SIZES:
            WRITERS[kind](frame := cohort.head(size), file)
            upload = {"files": {"file": file.read_bytes()}, "data": {"model": own, "format": "csv"}}
            body = json.dumps(frame.select(name for name in frame.columns if name in FINDINGS).to_dicts())
            row(
                f"`{own}`, {kind}, {size:,} rows",
                posting(http, "/spreadsheet", **upload),
                posting(http, "/spreadsheet/scored", **upload),
                posting(http, f"/api/v1/models/{own}/batch", content=body) if kind == "CSV" else None,
                lambda own=own: run_measured([*OVARISK, "predict", file, "--model", own], statuses=(0, 1)),
                lambda own=own: score_table(read_table(file), instruments[own]),
            )


def studies(http, seed, folder):
    heading("multicentre validation", "page, check", "page, report", "page, export", "command", "Python")
    file, choices = folder / "study.csv", {"outcome": "outcome", "centre": "centre", "impute": 5}
    flags = [f"--{name}={value}" for name, value in choices.items()]
    for size in SIZES:
        multicentre(size, 5, seed, MISSING).write_csv(file)
        files, form = {"file": file.read_bytes()}, choices | {"model": "adnex"}
        row(
            f"{size:,} patients, 5 imputations",
            posting(http, "/validate/check", files=files, data=form),
            posting(http, "/validate", files=files, data=form),
            posting(http, "/validate", files=files, data=form | {"answer": "export"}),
            lambda: run_measured([*OVARISK, "validate", file, "--model=adnex", *flags, "-o", folder / "report.html"]),
            lambda: validate(file, models=["adnex"], **choices).report(),
        )


def main():
    seed = new_seed()
    cohort = with_the_tools_findings(multicentre(max(SIZES), 5, seed))
    cohort = cohort.with_columns(he4_pmol_l=(40 + pl.col("ca125_u_ml").sqrt() * 4).round(1))
    with serving() as server, httpx2.Client(base_url=server.url, timeout=300) as http, TemporaryDirectory() as folder:
        consultations(http, cohort.head(10))
        scoring(http, cohort, Path(folder))
        studies(http, seed, Path(folder))


if __name__ == "__main__":
    main()
