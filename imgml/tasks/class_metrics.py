"""Scores for tasks whose answers are classes."""

from collections import Counter
from collections.abc import Sequence

from imgml.tasks.base import Metrics

CLASS_METRICS = ("precision", "recall", "f1")


def class_metrics(truths: Sequence[str], answers: Sequence[str], known: Sequence[str]) -> Metrics:
    """Precision, recall and F1 for each class, and their means over the classes that the data has."""
    from sklearn.metrics import precision_recall_fscore_support

    labels = sorted({*truths, *answers})
    *scores, counts = precision_recall_fscore_support(truths, answers, labels=labels, zero_division=0)
    columns = dict(zip(CLASS_METRICS, scores, strict=True))
    pairs = Counter(zip(truths, answers, strict=True))
    return {
        **{name: float(column[counts > 0].mean()) for name, column in columns.items()},
        "per_class": {
            label: {**{name: float(column[i]) for name, column in columns.items()}, "count": int(counts[i])}
            for i, label in enumerate(labels)
        },
        "confusion": {"labels": labels, "matrix": [[pairs[truth, answer] for answer in labels] for truth in labels]},
        "confused": commonest_mistakes(pairs),
        "unknown_classes": {label: count for label, count in sorted(Counter(truths).items()) if label not in known},
    }


def commonest_mistakes(pairs: Counter[tuple[str, str]], most: int = 10) -> list[Metrics]:
    mistakes = [(pair, count) for pair, count in pairs.most_common() if pair[0] != pair[1]]
    return [{"truth": truth, "answer": answer, "count": count} for (truth, answer), count in mistakes[:most]]
