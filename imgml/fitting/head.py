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
) -> Head:
    """The head that best explains the `targets`, under a penalty of `pull` for leaving the `prior`.

    `weights` says how much each image counts. With no prior, a class that has no image is never the answer.
    """
    embeddings, targets = np.asarray(embeddings, np.float32), np.asarray(targets, np.intp)
    pull = pull or (PULL_TO_PRIOR if prior else _PULL_TO_ZERO)
    if prior is None:
        absent = np.bincount(targets, minlength=classes) == 0
        prior = Head(np.zeros((classes, embeddings.shape[1]), np.float32), np.float32(-30) * absent, np.arange(classes))
    if not len(targets):
        return prior
    # What all the images share says nothing of their class, and a head that used it would shut the other classes out.
    centre = embeddings.mean(axis=0)
    spread = max(float(np.linalg.norm(embeddings - centre) / np.sqrt(len(embeddings))), 0.1)
    counts = np.ones(len(targets), np.float32) if weights is None else np.asarray(weights, np.float32)
    right = prior.owners == targets[:, None]
    change = _best_change((embeddings - centre) / spread, prior.logits(embeddings), right, counts, pull) / spread
    return Head(prior.weights + change, prior.bias - change @ centre, prior.owners)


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


def _softmax(logits: Floats) -> tuple[Floats, Floats]:
    """The shares, and the logarithm of what they were divided by."""
    top = logits.max(axis=-1, keepdims=True)
    raised = np.exp(np.maximum(logits - top, -50))  # Smaller numbers are denormal, and a hundred times slower.
    total = raised.sum(axis=-1, keepdims=True)
    return raised / total, (top + np.log(total))[..., 0]
