"""`ovarisk validate`"""

import os
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator, Mapping
from pathlib import Path
from textwrap import fill
from typing import Any, get_args

from ovarisk.cli.outcomes import add_outcome_arguments, cohort_choices, saved_study
from ovarisk.cli.results import aligned, deliver, progress_line
from ovarisk.cli.table_options import add_table_arguments
from ovarisk.clinical.percentages import threshold_percent
from ovarisk.cohorts.formats.output import check_output, output_file
from ovarisk.evaluation.sample_size import WIDTHS
from ovarisk.instruments.registry import load_instruments
from ovarisk.studies.loading.labels import read_assignments
from ovarisk.studies.validation.answers import Inconclusive
from ovarisk.studies.validation.validate import THRESHOLDS, validate
from ovarisk.wording.readers import quoted
from ovarisk.wording.reports.validation.tables import (
    DECISIONS,
    HEADINGS,
    cell,
    is_pooled,
    leading,
    polytomous_heading,
    prediction,
    usual_row,
)


def add_arguments(parser: ArgumentParser) -> None:
    add_table_arguments(parser)
    add_outcome_arguments(parser)
    add = parser.add_argument
    add("--model", metavar="ID", action="append", default=[], help="a model or tool; repeat it to compare several")
    add("--models", metavar="DIR", type=Path, help="a folder of model files, besides the shipped ones")
    risk = "a column of risks computed elsewhere: one for each class, or one alone for its class against the rest"
    add("--risk", metavar="CLASS=COL", nargs="+", action="extend", default=[], help=risk)
    add("--percent", action="store_true", help="the risk columns run from 0 to 100")
    score = "a column with a grade, an index or a yes/no test; 'COL>=200' gives it a cut-off; repeatable"
    add("--score", metavar="COL", action="append", help=score)
    add("--inconclusive", choices=get_args(Inconclusive), help="how such a result counts (default: positive)")
    add("--impute", metavar="N", type=int, help="impute missing findings N times, such as 20")
    add(
        "--threshold",
        metavar="RISK",
        type=float,
        action="append",
        help=f"repeatable (default: {', '.join(map(str, THRESHOLDS))})",
    )
    add("--by", metavar="COL", action="append", help="also measure each subgroup of a column; repeatable")
    widths = f"of the 95%% interval that the cohort should be large enough for (default: {_listed(WIDTHS)})"
    add("--width", metavar="MEASURE=W", type=_width, action="append", default=[], help=widths)
    add(
        "--bootstrap",
        metavar="N",
        type=int,
        help="samples, or 0 for none (default: 1000, or formulas in a large study)",
    )
    add("--seed", metavar="S", type=int, default=0, help="of the bootstrap and the imputations (default: %(default)s)")
    add("--workers", metavar="N", type=int, default=min(os.cpu_count() or 1, 4), help="threads; results do not vary")
    add("--json", action="store_true", help="print all results as JSON, in place of the summary")
    add("-o", "--output", metavar="REPORT.html", type=Path, help="write the report")
    add("--export", metavar="DIR", type=Path, help="write each table, each figure and the methods into this folder")


def run(arguments: Namespace) -> int:
    if arguments.output:
        check_output(arguments.output, [arguments.file])
    flags = {
        name: getattr(arguments, name)
        for name in ("percent", "inconclusive", "impute", "by", "bootstrap", "seed", "workers")
    }
    flags |= {"models": arguments.model, "risks": read_assignments(arguments.risk, "CLASS=COLUMN")}
    flags |= {"scores": arguments.score, "thresholds": arguments.threshold, "widths": dict(arguments.width)}
    choices = saved_study(arguments)
    choices |= {name: each for name, each in flags.items() if each or type(each) is int} | cohort_choices(arguments)
    instruments = load_instruments(arguments.models)
    choices["models"] = [instruments[name] for name in choices.get("models", ())]
    with progress_line("Validating") as progress:
        validation = validate(arguments.file, progress=progress, **choices)
    if arguments.export:
        _export(validation.export_files(), arguments.export, arguments.file)
    deliver(arguments, validation.unworded, _summary, validation.report)
    return 0


def _export(files: Mapping[str, bytes], folder: Path, source: Path) -> None:
    for name in files:
        if (folder / name).exists():
            check_output(folder / name, [source])
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        with output_file(folder / name) as stream:
            stream.write(content)
    others = [path.name for path in sorted(folder.iterdir()) if path.suffix in (".csv", ".svg", ".pdf")]
    if others := [name for name in others if name not in files]:
        print(f"{folder} also holds files that are not from this run: {quoted(others)}", file=sys.stderr)


def _width(text: str) -> tuple[str, float]:
    name, _, width = text.partition("=")
    try:
        return name.strip(), float(width)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} must be MEASURE=WIDTH, as in auc=0.05") from None


def _listed(widths: Mapping[str, float]) -> str:
    return ", ".join(f"{name}={width}" for name, width in widths.items())


def _summary(results: Mapping[str, Any]) -> Iterator[str]:
    counted = "rows" if results["patients"] < results["n"] else "patients"
    yield f"{results['n']:,} of {results['rows']:,} {counted} included"
    yield from (
        f"  {count:,} left out: {cause}" for cause, count in results["excluded"]["on_purpose"]["causes"].items()
    )
    yield from (f"  {count:,} with a warning: {cause}" for cause, count in results["warnings"].items())
    yield "\n" + fill(". ".join(results["summary"]) + ".", 100)
    targets, differences = leading(results)
    for name, own in targets.items():
        model, pooled = results["models"][name]["model"], ", pooled over the centres" * is_pooled(results)
        yield f"\n{name} ({model['provenance'] if model else 'from the file'}): {own['event']} against the rest{pooled}"
        rows = {heading: cell(own, key) for key, heading in HEADINGS.items()}
        if own["thresholds"]:
            row = usual_row(own)
            at = f"at {threshold_percent(row['threshold'])}"
            tests = {at: row} if "brier" in own else {}
            for where, found in (tests | {"at its cut-off": own.get("cut_off", {})}).items():
                rows |= {f"{DECISIONS[key]} {where}": cell(found, key) for key in ("sensitivity", "specificity")}
            rows[f"Net benefit {at}"] = cell(row, "net_benefit")
        if (classes := len(results["models"][name]["classes"])) > 2:
            rows[polytomous_heading(classes)] = cell(own, "pdi")
        rows[f"AUC of {next(iter(targets))} less this"] = cell(differences.get(name, {}), "auc")
        shown = [
            [heading, each, *([f"new centre: {prediction(each)}"] if pooled else [])]
            for heading, each in rows.items()
            if each
        ]
        yield from aligned(shown)
    groups = {"centre": results["centres"]} if "centres" in results else {}
    for column, members in (groups | results["subgroups"]).items():
        yield f"\n{next(iter(targets))} by {column}"
        yield from aligned(_group_rows(members))


def _group_rows(groups: Mapping[str, Any]) -> list[list[object]]:
    """A line for each. Where classes are shared between them, there are only the first class's c-indexes."""
    first = next(iter(groups.values()))
    if "target" in first:
        found, keys = [own["target"] for own in groups.values()], ["auc", "calibration_intercept", "calibration_slope"]
    else:
        found, keys = (
            [own["pairwise_auc"] for own in groups.values()],
            [*first["pairwise_auc"]][: len(first["classes"]) - 1],
        )
    keys = [key for key in keys if key in found[0]]
    rows = [
        [value, own["n"], *(cell(measures, key) for key in keys)]
        for (value, own), measures in zip(groups.items(), found, strict=True)
    ]
    return [["", "Patients", *(HEADINGS.get(key, key.replace("_", " ")) for key in keys)], *rows]
