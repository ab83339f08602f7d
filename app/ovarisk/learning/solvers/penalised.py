"""Penalised logistic regressions beside the plain ridge: the lasso, and many ridge fits at once.

Shapes are those of `ovarisk.evaluation.likelihood`.
"""

from functools import partial

import numpy as np
from scipy.optimize import Bounds, minimize

from ovarisk.evaluation.likelihood import Array, information, maximise, ridge_penalty, softmax

WEAK_RIDGE = 0.01
"""A normal prior with a standard deviation of 10 on standardised slopes: it only keeps separated fits finite."""

# A fit that needs more lies where the shared curvature is far off, and could seem to settle too soon.
_MOST_SHARED_STEPS = 8
_MOST_ACCELERATION = 10
_LARGEST_SINGLE_EXPONENT = 80


def narrowed(design: Array) -> Array:
    """A design with more columns than patients, rotated into no more. A ridge fit gives the same logits on both."""
    if design.shape[1] <= len(design):
        return design
    left, lengths, _ = np.linalg.svd(design[:, 1:], full_matrices=False)
    return np.column_stack([design[:, 0], left * lengths])


def refits(design: Array, targets: Array, ridge: float, kept: Array, tolerance: float) -> Array:
    """The logits (classes, fits, patients) of a ridge fit to each row of masks in `kept`, each most of the patients.

    All step together from the fit to everyone, by its curvature. The few that do not settle so are fitted singly.
    """
    # Newton's method leaves an error of about the square of its last step.
    fit = partial(maximise, ridge=ridge, tolerance=tolerance**0.5)
    start = fit(design, targets).coefficients
    count, width = start.shape
    penalty = ridge_penalty(ridge, count, width)
    inverse = np.linalg.inv(information(design, softmax(start @ design.T)[0], kept.mean()) + penalty)
    # Single precision is twice as fast, and the tolerance is far above its rounding.
    columns, known, weights = (np.ascontiguousarray(each, np.float32) for each in (design.T, targets[:, None], kept))

    def logits(coefficients: Array) -> Array:
        return np.asarray(coefficients.astype(np.float32).reshape(-1, count, width).swapaxes(0, 1) @ columns)

    coefficients, moving = np.tile(start.ravel(), (len(kept), 1)), np.arange(len(kept))
    before: list[Array] = []
    for _ in range(_MOST_SHARED_STEPS):
        # Without `softmax`'s logarithm and guard, a selection takes a sixth less (benchmarks/fitting.py).
        odds = np.exp(np.minimum(logits(current := coefficients[moving]), _LARGEST_SINGLE_EXPONENT))
        scores = (weights[moving] * (known - odds / (1 + odds.sum(axis=0)))) @ columns.T
        gradient = scores.swapaxes(0, 1).reshape(len(moving), -1) - current @ penalty
        plain = gradient @ inverse
        step = _accelerated(gradient, plain, *before) if before else plain
        coefficients[moving] = current + step
        unsettled = np.abs(logits(step)).max(axis=(0, 2)) > tolerance
        moving, before = moving[unsettled], [each[unsettled] for each in (gradient, plain, step)]
        if not len(moving):
            break
    for place in moving:
        coefficients[place] = fit(design[kept[place]], targets[:, kept[place]], start=start).coefficients.ravel()
    return logits(coefficients).astype(float)


def _accelerated(gradient: Array, plain: Array, last_gradient: Array, last_plain: Array, last_step: Array) -> Array:
    """The `plain` step, corrected by what the last one did to the gradient (Anderson's method): half as many do."""
    fall, explained = last_gradient - gradient, last_plain - plain
    share = np.vecdot(fall, plain) / (np.vecdot(fall, explained) + np.finfo(float).tiny)
    return np.asarray(plain + share.clip(-_MOST_ACCELERATION, _MOST_ACCELERATION)[:, None] * (last_step - explained))


def lasso(design: Array, targets: Array, strength: float, start: Array | None = None) -> Array:
    """The coefficients that maximise the log-likelihood less strength × the absolute slopes."""
    count, width = len(targets), design.shape[1]
    # With three or more classes each has its own slopes, so that the choice of the first does not matter.
    contrasts = np.hstack([-np.ones((count, 1)), np.eye(count)]) if count > 1 else np.eye(1)
    shape, costs = (2, contrasts.shape[1], width), strength * (np.arange(width) > 0)

    def loss(flat: Array) -> tuple[float, Array]:
        plus, minus = flat.reshape(shape)
        logits = contrasts @ (plus - minus) @ design.T
        risks, normaliser = softmax(logits)
        slope = contrasts.T @ (risks - targets) @ design
        value = normaliser.sum() - np.vdot(targets, logits) + ((plus + minus) * costs).sum()
        return value, np.ravel([costs + slope, costs - slope])

    first = np.zeros(shape[1:]) if start is None else np.linalg.pinv(contrasts) @ start
    halves, options = np.ravel([first, -first]).clip(0), {"ftol": 1e-13, "gtol": 1e-6}
    found = minimize(loss, halves, jac=True, method="L-BFGS-B", bounds=Bounds(0, np.inf), options=options)
    plus, minus = found.x.reshape(shape)
    return np.asarray(contrasts @ (plus - minus))
