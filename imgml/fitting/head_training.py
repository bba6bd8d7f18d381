"""The `Training` of a zero-shot head. Its trials and folds share one tower, and that tower's cached embeddings."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

from imgml.data.survey import Record
from imgml.fitting.corpus import Corpus
from imgml.fitting.named_head import Earlier, starting_head
from imgml.fitting.training import Change
from imgml.fitting.zero_shot import ZeroShot
from imgml.models.config import Config
from imgml.models.registry import locate
from imgml.models.sections import Tower
from imgml.parallel import ordered_map
from imgml.tasks import Answer, Outcome, Task
from imgml.tasks.base import Row


class HeadTraining(ZeroShot):
    @property
    def history(self) -> list[Row]:
        return []

    def again(self, config: Config, corpus: Corpus) -> Self:
        assert isinstance(config.network, Tower)
        earlier = None if config.init == "backbone" else Earlier.read(locate(config.init))
        head = starting_head(self.task.labels, config.network, earlier, self.embedder)
        corpus = replace(corpus, images=self.corpus.images)  # They are decoded for the tower, whatever the config.
        return replace(self, config=replace(config, views=self.embedder.views), corpus=corpus, head=head, steps=0)

    def calibrated(self, outcomes: Sequence[Outcome]) -> Task:
        """A fold's few validation images cannot better the tower's own confidences."""
        return self.task

    def outcomes(self, task: Task, records: Sequence[Record], change: Change | None = None) -> list[Outcome]:
        model = replace(self, task=task)
        if change is None:
            return list(ordered_map(model._outcome, records))
        answers = model.predictor().answers(records, lambda r: change(self.corpus.images.original(r), r.hash))
        return [Outcome(record.sample, answer) for record, answer in answers if isinstance(answer, Answer)]

    def seconds_to_save(self) -> float:
        return self._seconds_to_finish()
