"""Label images: in the browser with a model's help, or with no person at all. Check the labels that there are."""

from typing import Any

from imgml.data.types import PathLike
from imgml.label.api import routes
from imgml.label.auditing import audit
from imgml.label.auto import auto_label
from imgml.label.job import open_job
from imgml.label.opening import require_writable
from imgml.label.session import Session
from imgml.web.server import Server

__all__ = ["audit", "auto_label", "label"]


def label(data: PathLike, *, port: int = 0, **settings: Any) -> Server:
    """Start the labelling page on loopback, and return the running server. `settings` are those of `open_job`."""
    job = open_job(data, **settings)
    require_writable(job.ledger, job.data)
    session = Session(job)
    server = Server("label", routes(session), port=port, on_close=session.assistant.stop)
    session.assistant.start()
    return server
