"""Tasks give meaning to a network's output, and views prepare its input. Neither uses PyTorch."""

from imgml.tasks.base import Answer, Outcome, Task
from imgml.tasks.classify import Classify
from imgml.tasks.views import Resize, View, Views

__all__ = ["TASKS", "VIEWS", "Answer", "Outcome", "Task", "View", "Views"]

_TASKS: tuple[type[Task], ...] = (Classify,)
_VIEWS: tuple[type[Views], ...] = (Resize,)
TASKS = {task.kind: task for task in _TASKS}
VIEWS = {views.kind: views for views in _VIEWS}
