"""`ovarisk recalibrate`"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ovarisk.cli.outcomes import add_outcome_arguments, cohort_choices
from ovarisk.cli.results import aligned, deliver
from ovarisk.cli.table_options import add_table_arguments
from ovarisk.cohorts.formats.output import check_output
from ovarisk.evaluation.calibration import CALIBRATION_LABELS
from ovarisk.instruments.registry import load_instruments
from ovarisk.studies.model_id import check_new_id
from ovarisk.studies.recalibration.recalibrate import default_id, recalibrate


def add_arguments(parser: ArgumentParser) -> None:
    add_table_arguments(parser)
    add_outcome_arguments(parser)
    add = parser.add_argument
    add("--model", metavar="ID", required=True, help="the model to start from")
    add("--models", metavar="DIR", type=Path, help="a folder of model files, besides the shipped ones")
    add("--slopes", action="store_true", help="fit slopes as well as intercepts")
    add("--impute", metavar="N", type=int, default=0, help="impute missing findings N times, such as 20")
    add("--id", help="the new model's id (default: the old one with -local)")
    add("--seed", metavar="S", type=int, default=0, help="of the folds and the imputations (default: %(default)s)")
    add("--json", action="store_true", help="print the results as JSON, in place of the summary")
    add("-o", "--output", metavar="MODEL.json", type=Path, required=True, help="the model file to write")


def run(arguments: Namespace) -> int:
    inputs = [arguments.file, *(arguments.models.glob("*.json") if arguments.models else ())]
    check_output(arguments.output, inputs)
    instruments = load_instruments(arguments.models)
    parent = instruments[arguments.model]
    check_new_id(arguments.id or default_id(parent), *instruments)
    choices = cohort_choices(arguments) | {name: getattr(arguments, name) for name in ("slopes", "impute", "seed")}
    recalibration = recalibrate(arguments.file, model=parent, model_id=arguments.id, **choices)
    deliver(arguments, recalibration.unworded, _summary, recalibration.model.file.to_json)
    return 0


def _summary(results: Mapping[str, Any]) -> Iterator[str]:
    parent, checked = results["parent"], results["cross_validation"]
    yield (
        f"{results['model']['id']} (local) is {parent['id']} ({parent['provenance']}) with new {results['method']}, "
        f"from {results['patients']:,} patients"
    )
    for own in results["formulas"]:
        done = f"{own['method']}, from {own['fitted_to']:,} rows" if own["method"] else "left as it was"
        yield f"\nFormula {own['name']}: {done}" if own["name"] else ""
        scores = own["scores"] if own["method"] else ()
        yield from (f"  {each['score']}: {each['intercept']:+.3f} + {each['slope']:.3f} × score" for each in scores)
    held_out = (
        "leaving out one centre at a time"
        if checked["by"] == "centre"
        else f"in {checked['folds']}-fold cross-validation"
    )
    yield f"\nBefore, and after {held_out}:"
    formulas = {own["name"]: own for own in results["formulas"] if 0 < own["n"] < results["n"]}
    rows = [["", *CALIBRATION_LABELS.values()]]
    for group, found in [("", checked), *formulas.items(), *results.get("centres", {}).items()]:
        for event in found["before"]:
            pairs = ([found[when][event][key] for when in ("before", "after")] for key in CALIBRATION_LABELS)
            cells = (" → ".join("none" if value is None else f"{value:z6.3f}" for value in pair) for pair in pairs)
            rows.append([f"{event}, {group}" if group else event, *cells])
    yield from aligned(rows)
