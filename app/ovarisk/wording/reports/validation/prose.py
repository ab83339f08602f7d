"""What a validation's results mean, and exactly what was run."""

from collections.abc import Iterator, Mapping
from typing import Any

from ovarisk import __version__
from ovarisk.instruments.interface import Instrument
from ovarisk.problems import Phrase
from ovarisk.wording.reports.document import with_interval
from ovarisk.wording.reports.validation.tables import HEADINGS, Json, is_pooled, leading, usual_row

_LONGEST_NAME = 24
_MANY_EXCLUDED = 0.1


def short_names(results: Json, instruments: Mapping[str, Instrument]) -> dict[str, str]:
    """An instrument goes by its name where that is short and tells it apart, and otherwise by its id."""
    names = {key: instruments[key].name if key in instruments and ":" not in key else key for key in results["models"]}
    listed = list(names.values())
    return {key: name if len(name) <= _LONGEST_NAME and listed.count(name) == 1 else key for key, name in names.items()}


def in_plain_words(results: Json, names: Mapping[str, str]) -> Iterator[Phrase]:
    """About the first instrument, and how the others compare."""
    targets, differences = leading(results)
    (first, own), counts = next(iter(targets.items())), list(results["classes"].values())
    name, own = names[first], _cautious(own)
    cohort = {
        "analysed": Phrase(
            "validation.summary.rows" if results["patients"] < results["n"] else "validation.summary.patients",
            n=results["n"],
            patients=results["patients"],
        ),
        "events": sum(counts[1:]),
        "share": sum(counts[1:]) / results["n"],
        "event": own["event"],
    }
    if is_pooled(results):
        yield Phrase("validation.summary.cohort_in_centres", centres=len(results["centres"]), **cohort)
    else:
        yield Phrase("validation.summary.cohort", **cohort)
    lost = results["excluded"]["n"] - results["excluded"]["on_purpose"]["n"]
    if lost > _MANY_EXCLUDED * (lost + results["n"]):
        yield Phrase("validation.summary.many_excluded", lost=lost, share=lost / (lost + results["n"]))
    if (auc := own["auc"])["estimate"] is None:
        return
    yield Phrase("validation.summary.auc", name=name, pairs=100 * auc["estimate"], auc=with_interval(auc))
    if (ratio := own.get("oe_ratio")) and ratio["estimate"] is not None:
        intercept = own["calibration_intercept"]
        level = Phrase(
            f"validation.summary.level_{_side(ratio, 1) if intercept['low'] is None else _side(intercept, 0)}"
        )
        yield Phrase(
            "validation.summary.level",
            verdict=level,
            intercept=with_interval(intercept, ".2f"),
            observed=100 * ratio["estimate"],
            ratio=with_interval(ratio, ".2f"),
        )
        if (side := _side(own["calibration_slope"], 1)) in ("above", "below"):
            yield Phrase(f"validation.summary.slope_{side}", slope=with_interval(own["calibration_slope"], ".2f"))
    if auc.get("prediction_low") is not None:
        ranges = [Phrase("validation.summary.new_auc", low=auc["prediction_low"], high=auc["prediction_high"])]
        if ratio and ratio["prediction_high"] is not None:
            ends = {end: 100 * ratio[f"prediction_{end}"] for end in ("low", "high")}
            ranges.append(Phrase("validation.summary.new_level", **ends))
        yield Phrase("validation.summary.new_centre", ranges=ranges)
    if own["thresholds"] and (row := usual_row(own))["sensitivity"]["estimate"] is not None:
        shares = {
            key: with_interval({**row[key], "low": None, "high": None}, ".1%") for key in ("sensitivity", "specificity")
        }
        at = (
            Phrase("validation.summary.at_threshold", at=row["threshold"])
            if ratio
            else Phrase("validation.summary.at_cut_off")
        )
        yield Phrase("validation.summary.decisions", name=name, at=at, **shares)
    for other, found in zip(differences, map(_cautious, differences.values()), strict=True):
        if found.get("auc", {}).get("estimate") is not None:
            verdict = Phrase(f"validation.summary.against_{_side(found['auc'], 0)}", other=names[other])
            yield Phrase("validation.summary.against", verdict=verdict, difference=with_interval(found["auc"]))
    if needed := results["sample_size"]["needed"]:
        code = "validation.summary.enough" if results["sample_size"]["enough"] else "validation.summary.not_enough"
        yield Phrase(code, needed=needed, patients=results["patients"])


def methods(results: Json, names: Mapping[str, str]) -> Iterator[Phrase]:
    models, imputation = results["models"], results.get("imputation")
    has_risks = any("brier" in own for own in models.values())
    subjects = [
        Phrase("validation.methods.instrument", name=names[name], **own["model"])
        if own["model"]
        else Phrase("validation.methods.column", name=name)
        for name, own in models.items()
    ]
    thresholds = [row["threshold"] for own in models.values() for row in own["target"]["thresholds"]]
    yield Phrase(
        "validation.methods.subjects", subjects=subjects, n=results["n"], rows=results["rows"], version=__version__
    )
    if causes := results["excluded"]["on_purpose"]["causes"]:
        yield Phrase(
            "validation.methods.left_out",
            causes=[Phrase("validation.cohort.counted", cause=cause, count=count) for cause, count in causes.items()],
        )
    if imputation:
        gaps = [Phrase("validation.methods.gaps", name, count=count) for name, count in imputation["values"].items()]
        yield Phrase(
            "validation.methods.imputed", gaps=gaps, times=imputation["imputations"], seed=results["bootstrap"]["seed"]
        )
    sentences: dict[str, Any] = {
        "not_imputed": not imputation,
        "imputed_from_centre": imputation and "centres" in results,
        "imputed_in_rounds": imputation and len(imputation["values"]) > 1,
        "imputed_as_logs": imputation and imputation["log_scale"],
        "formulas_apart": any("formulas" in own for own in models.values()),
        f"inconclusive_{results['inconclusive_as']}": results["inconclusive"],
        "auc": True,
        "polytomous": any(len(own["classes"]) > 2 for own in models.values()),
        "calibration": has_risks,
        "decisions": thresholds,
        f"intervals_{results['intervals']}": True,
        "wilson": thresholds or any("levels" in own["target"] for own in models.values()),
        "paired": results["differences"],
        "clustered": results["patients"] < results["n"],
        "rubin": imputation,
        "pooled": is_pooled(results),
        "pooled_calibration": is_pooled(results) and has_risks,
        "pooled_perfect": is_pooled(results),
        "joined": "pooled" in results and results["pooled"]["joined"],
        "not_pooled": not is_pooled(results),
        "sample_size": results["sample_size"]["needed"],
    }
    values = {
        "imputed_as_logs": {"names": sentences["imputed_as_logs"]},
        "decisions": {"thresholds": [Phrase("validation.methods.threshold", at=at) for at in sorted(set(thresholds))]},
        "intervals_bootstrap": results["bootstrap"],
        "pooled": {"centres": len(results.get("centres", ()))},
        "joined": {"names": sentences["joined"]},
    }
    yield from (
        Phrase(f"validation.methods.{key}", **values.get(key, {})) for key, applies in sentences.items() if applies
    )


def _cautious(found: Json) -> Json:
    """With the wider limits of each pooled measure that has them."""
    spread = found.get("heterogeneity", {})
    return {**found, **{key: wider for key in HEADINGS if (wider := spread.get(key, {}).get("cautious"))}}


def _side(measure: Json, ideal: float) -> str:
    """Where its interval lies."""
    low, high = measure["low"], measure["high"]
    if low is None or high is None or low == high:
        return "unknown"
    return "above" if low > ideal else "below" if high < ideal else "unclear"
