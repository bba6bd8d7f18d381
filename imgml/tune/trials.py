"""The record of each trial, and what they add up to."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from imgml.errors import ImgmlError, counted
from imgml.tune.objective import LOSS, Objective
from imgml.tune.plan import UNTUNED

State = Literal["running", "finished", "pruned", "crashed", "interrupted", "lost"]
GIVEN_UP = ("interrupted", "lost")
"""A trial in these states does not count, and its number is tried again."""


@dataclass(frozen=True)
class Trial:
    """Stored in the study as it is, so a field is never renamed, and a new one has a default."""

    number: int
    state: State = "running"
    params: dict[str, Any] = field(default_factory=dict)
    seed: int = 0
    score: float | None = None
    """On the validation images: at the end or, for a pruned trial, where it stopped."""
    loss: float | None = None
    done: float = 0.0
    """The share of its schedule that it ran."""
    seconds: float = 0.0
    steps: list[int] | None = None
    """The steps in each leg, if the clock shortened its schedule."""
    steps_cut: int = 0
    jackknife: list[float | None] = field(default_factory=list)
    error: str | None = None

    @property
    def status(self) -> str:
        return f"pruned at {self.done:.0%}" if self.state == "pruned" else "shortened" if self.steps else self.state

    @property
    def shown_params(self) -> dict[str, str]:
        return {key: f"{value:.3g}" if isinstance(value, float) else str(value) for key, value in self.params.items()}


def best_of(trials: Sequence[Trial], objective: Objective) -> Trial | None:
    """A tie goes to the untuned config, and otherwise to the lower validation loss."""

    def merit(trial: Trial) -> tuple[float, ...]:
        assert trial.score is not None and trial.loss is not None
        return objective.sign * round(trial.score, 9), trial.number == UNTUNED, -trial.loss, -trial.number

    return max((trial for trial in trials if trial.state == "finished"), key=merit, default=None)


def winner(trials: Sequence[Trial], objective: Objective) -> Trial:
    if best := best_of(trials, objective):
        return best
    if crashed := [trial for trial in trials if trial.state == "crashed"]:
        raise ImgmlError(f"no trial finished, and {len(crashed):,} crashed. The first: {crashed[0].error}")
    raise ImgmlError("the time ran out before any trial finished. Give more --time.")


def conclusion(trials: Sequence[Trial], objective: Objective) -> str:
    best, finished = winner(trials, objective), [trial for trial in trials if trial.state == "finished"]
    untuned = next((trial for trial in finished if trial.number == UNTUNED), None)
    rivals = sum(trial.state in ("finished", "pruned") for trial in trials) - 1
    score = f"{objective.metric} {objective.shown(best.score)}"
    if untuned is None:
        return f"trial {best.number} is best, with {score}. The untuned config did not finish, so the gain is unknown"
    if best is untuned:
        hint = f". --metric {LOSS} can tell such trials apart" if objective.is_share else ""
        if len(finished) > 1 and len({round(trial.score or 0, 9) for trial in finished}) == 1:
            return f"every finished trial scored the same, {score}, so none wins, and the untuned config is kept{hint}"
        beaten = "no trial beat the untuned config" if rivals else "no other trial was scored"
        return f"{beaten}, so there is no gain beyond noise, and the untuned config is kept, with {score}"
    assert best.score is not None and untuned.score is not None
    is_noise = abs(best.score - untuned.score) <= objective.noise(untuned.jackknife, best.jackknife, rivals)
    return (
        f"trial {best.number} is best, with {score} against {objective.shown(untuned.score)} untuned. That gain is "
        f"{'within noise' if is_noise else 'more than chance would give'} for the best of "
        f"{counted(rivals + 1, 'trial')} on {counted(objective.images, 'validation image')}"
    )
