"""A linear head on embeddings, fitted in a moment and without PyTorch."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from imgml.data.types import Floats

Classes = NDArray[np.integer[Any]]

PULL_TO_PRIOR = 0.1
_PULL_TO_ZERO = 0.003
_MOST_ITERATIONS = 100
_MOST_LOST = 0.5
_USUAL_LIKENESS = 0.9
"""Of two photos of one thing."""
_STAND_INS = 4
_SHARE_OF_A_NAME = 0.35
"""About how far an image's embedding lies along that of its class's name."""
_ORDINARY_VARIANCE = 3
"""Whitening leaves a direction nearly as it is, up to this many times the mean variance."""


@dataclass(frozen=True)
class Head:
    """A softmax over rows. A class has one row for each way that it can look, and gets the sum of their shares."""

    weights: Floats
    bias: Floats
    owners: Classes
    """The class of each row, in rising order. Every class has one at least."""

    @classmethod
    def from_names(cls, embeddings: Floats, scale: float) -> Self:
        """The zero-shot head, from an embedding of each class's name."""
        return cls(scale * embeddings, np.zeros(len(embeddings), np.float32), np.arange(len(embeddings)))

    @cached_property
    def _first_rows(self) -> Classes:
        return np.unique(self.owners, return_index=True)[1]

    def logits(self, embeddings: Floats) -> Floats:
        return embeddings @ self.weights.T + self.bias

    def probabilities(self, embeddings: Floats) -> Floats:
        """Images by classes."""
        return np.add.reduceat(_softmax(self.logits(embeddings))[0], self._first_rows, axis=-1)


def fit_head(
    embeddings: Floats,
    targets: Classes,
    classes: int,
    prior: Head | None = None,
    pull: float | None = None,
    weights: Floats | None = None,
    whiten: bool = False,
) -> Head:
    """The head that best explains the `targets`, under a penalty of `pull` for leaving the `prior`.

    `weights` says how much each image counts. With no prior, a class that has no image is never the answer.
    `whiten` takes a little longer, and carries over better to photos from other places.
    """
    embeddings, targets = np.asarray(embeddings, np.float32), np.asarray(targets, np.intp)
    pull = pull or (PULL_TO_PRIOR if prior else _PULL_TO_ZERO)
    if prior is None:
        never = np.float32(-30) * (np.bincount(targets, minlength=classes) == 0)
        prior = Head(np.zeros((classes, embeddings.shape[1]), np.float32), never, np.arange(classes))
    if not len(targets):
        return prior
    # What all the images share says nothing of their class, and a head that used it would shut the other classes out.
    centre, whitening = embeddings.mean(axis=0), _whitening(embeddings, targets) if whiten else None
    counts = np.ones(len(targets), np.float32) if weights is None else np.asarray(weights, np.float32)
    if prior.weights.any() and len(absent := np.setdiff1d(prior.owners, targets)):
        prior = _with_photo_rows(prior, embeddings, targets, absent)
        embeddings, targets = _with_stand_ins(prior, embeddings, targets, absent)
    inputs = embeddings - centre if whitening is None else (embeddings - centre) @ whitening
    spread = max(float(np.linalg.norm(inputs[: len(counts)]) / np.sqrt(len(counts))), 0.1)
    counts = np.pad(counts, (0, len(targets) - len(counts)), "mean")
    right = prior.owners == targets[:, None]
    change = _best_change(inputs / spread, prior.logits(embeddings), right, counts, pull) / spread
    change = change if whitening is None else change @ whitening.T
    return Head(prior.weights + change, prior.bias - change @ centre, prior.owners)


def _with_photo_rows(prior: Head, embeddings: Floats, targets: Classes, absent: Classes) -> Head:
    """Where a class loses its images to an `absent` one, as a kind of apple does to `apple`, give it a row that
    says "what they were lost to, and like these images". Such a row takes little from any third class."""
    logits = prior.logits(embeddings)
    winners = logits.argmax(axis=1)
    lost = np.isin(prior.owners[winners], absent)
    slope = _SHARE_OF_A_NAME * np.median(np.linalg.norm(prior.weights, axis=1))
    rows = list(zip(prior.weights, prior.bias, prior.owners, strict=True))
    for target in np.unique(targets[lost]):
        if lost[targets == target].mean() > _MOST_LOST:
            own = lost & (targets == target)
            images, total, wider = (
                embeddings[own],
                embeddings[own].sum(axis=0),
                prior.weights[winners[own]].mean(axis=0),
            )
            # Each is compared with the others only, as a new image will be.
            likeness = (images * _unit(total - images)).sum(axis=1) if len(images) > 1 else _USUAL_LIKENESS
            needed = logits[own].max(axis=1) - images @ wider - slope * likeness
            rows.append((wider + slope * _unit(total), np.quantile(needed, 0.8) + 1, target))
    weights, bias, owners = zip(*sorted(rows, key=lambda row: row[2]), strict=True)
    return Head(np.array(weights, np.float32), np.array(bias, np.float32), np.array(owners))


def _with_stand_ins(prior: Head, embeddings: Floats, targets: Classes, absent: Classes) -> tuple[Floats, Classes]:
    """Add images for the `absent` classes, so that the others do not grow into their place.

    The images most like such a class are moved from their own class's name toward its name. Only those that the prior
    then gives to it are kept: they are there to preserve its answers, not to teach it.
    """
    names, logits = _unit(prior.weights), prior.logits(embeddings)
    own = np.where(prior.owners == targets[:, None], logits, -np.inf)
    own_rows, margins = own.argmax(axis=1), logits - own.max(axis=1, keepdims=True)
    found = [(embeddings, targets)]
    for target in absent:
        rows = np.flatnonzero(prior.owners == target)
        nearest = np.argsort(-margins[:, rows].max(axis=1), kind="stable")[:_STAND_INS]
        toward = names[rows[margins[nearest][:, rows].argmax(axis=1)]] - names[own_rows[nearest]]
        moved = embeddings[nearest] + _SHARE_OF_A_NAME * toward
        kept = moved[prior.probabilities(moved).argmax(axis=1) == target]
        found.append((kept, np.full(len(kept), target)))
    return np.concatenate([images for images, _ in found]), np.concatenate([labels for _, labels in found])


def _whitening(embeddings: Floats, targets: Classes) -> Floats:
    """Shrinks the directions in which images of one class differ: their light, their angle, what is behind them."""
    apart = embeddings.copy()
    for target in np.unique(targets):
        apart[targets == target] -= embeddings[targets == target].mean(axis=0)
    variances, directions = np.linalg.eigh(apart.T @ apart / len(apart))
    return directions / np.sqrt(1 + variances.clip(0) / (_ORDINARY_VARIANCE * variances.mean() + 1e-9))


def _best_change(inputs: Floats, logits: Floats, right: NDArray[np.bool_], counts: Floats, pull: float) -> Floats:
    """The weights to add to those that gave `logits`, so that the rows marked `right` get the probability."""
    from scipy.optimize import minimize

    shape = logits.shape[1], inputs.shape[1]
    wrong = np.where(right, np.float32(0), np.float32(-np.inf))

    def loss_and_gradient(flat: Floats) -> tuple[float, Floats]:
        change = flat.reshape(shape).astype(np.float32)
        changed = logits + inputs @ change.T
        (shares, total), (own_shares, own_total) = _softmax(changed), _softmax(changed + wrong)
        loss = counts.astype(float) @ (total - own_total) + pull / 2 * flat @ flat
        return loss, (((shares - own_shares) * counts[:, None]).T @ inputs).ravel() + pull * flat

    options = {"maxiter": _MOST_ITERATIONS, "ftol": 1e-5, "maxcor": 5}
    found = minimize(loss_and_gradient, np.zeros(np.prod(shape)), jac=True, method="L-BFGS-B", options=options)
    return found.x.reshape(shape).astype(np.float32)


def _unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def _softmax(logits: Floats) -> tuple[Floats, Floats]:
    """The shares, and the logarithm of what they were divided by."""
    top = logits.max(axis=-1, keepdims=True)
    raised = np.exp(np.maximum(logits - top, -50))  # Smaller numbers are denormal, and a hundred times slower.
    total = raised.sum(axis=-1, keepdims=True)
    return raised / total, (top + np.log(total))[..., 0]
