"""Decodes CTC output: a row of probabilities for each frame, with the blank first."""

from collections.abc import Sequence

import numpy as np

from imgml.data.types import Floats

BLANK = 0


def frames_needed(text: str) -> int:
    # CTC needs a blank frame between repeated characters.
    return len(text) + sum(text[i] == text[i - 1] for i in range(1, len(text)))


def best_path(frames: Floats) -> list[int]:
    path = frames.argmax(axis=1).tolist()
    return [code for i, code in enumerate(path) if code != BLANK and (i == 0 or code != path[i - 1])]


def best_path_of_length(frames: Floats, lengths: range) -> list[int]:
    """The likeliest path that spells one of these numbers of characters, or nothing if there are too few frames."""
    logs, longest = np.log(frames + 1e-30), min(lengths[-1], len(frames))
    counts, codes = np.arange(longest + 1), np.arange(frames.shape[1])
    # scores[n, c]: the best path so far that has spelt n characters and is on code c.
    scores = np.full((longest + 1, len(codes)), -np.inf)
    scores[0, BLANK] = 0
    came_from = []
    for row in logs:
        second, first = np.argsort(scores, axis=1)[:, -2:].T
        other = np.where(first[:, None] == codes, second[:, None], first[:, None])  # The best code but this one.
        starting = np.full_like(scores, -np.inf)
        starting[1:] = scores[counts[:-1, None], other[:-1]]
        previous = np.where(starting > scores, np.roll(other, 1, axis=0), codes)
        previous[:, BLANK] = first
        best = np.maximum(starting, scores)
        best[:, BLANK] = scores[counts, first]
        came_from.append(previous)
        scores = best + row
    scores[: lengths[0]] = -np.inf
    if not np.isfinite(scores.max()):
        return []
    count, code = map(int, np.unravel_index(scores.argmax(), scores.shape))
    spelt: list[int] = []
    for previous in reversed(came_from):
        before = int(previous[count, code])
        if code not in (BLANK, before):
            spelt.append(code)
            count -= 1
        code = before
    return spelt[::-1]


def probability(frames: Floats, codes: Sequence[int]) -> float:
    """The sum over every path that spells `codes`."""
    states = np.zeros(2 * len(codes) + 1, int)
    states[1::2] = codes
    moves = np.eye(len(states)) + np.eye(len(states), k=1)
    skips = np.flatnonzero(states[2:] != states[:-2])
    moves[skips, skips + 2] = 1
    reached = np.zeros(len(states))
    reached[0] = 1
    for row in frames[:, states]:
        reached = (reached @ moves) * row
    return min(1.0, float(reached[-2:].sum()))
