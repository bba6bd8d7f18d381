"""Tasks give meaning to a network's output, and views prepare its input. Neither uses PyTorch."""

from imgml.tasks.base import Answer, Outcome, Task
from imgml.tasks.classify import Classify
from imgml.tasks.contrast import Contrast
from imgml.tasks.locate import Text
from imgml.tasks.read import Read
from imgml.tasks.text_views import Glyphs, Line
from imgml.tasks.tiles import Tiles
from imgml.tasks.views import Canvas, Resize, View, Views

__all__ = ["TASKS", "VIEWS", "Answer", "Outcome", "Task", "View", "Views"]

_TASKS: tuple[type[Task], ...] = (Classify, Contrast, Text, Read)
_VIEWS: tuple[type[Views], ...] = (Resize, Canvas, Tiles, Line, Glyphs)
TASKS = {task.kind: task for task in _TASKS}
VIEWS = {views.kind: views for views in _VIEWS}
