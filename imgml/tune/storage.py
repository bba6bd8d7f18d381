"""Opens the database that holds a study. Nothing here lets a URL's password into a message."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote, quote_plus

import optuna
import tenacity
from optuna.storages import RDBStorage
from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError, SQLAlchemyError

from imgml.errors import ImgmlError

_CONNECT: dict[str, dict[str, Any]] = {"sqlite": {"timeout": 60}, "postgresql": {"connect_timeout": 5}}


@dataclass(frozen=True)
class Storage:
    url: URL = field(repr=False)
    shared: bool

    @classmethod
    def embedded(cls, file: Path) -> Self:
        return cls(URL.create("sqlite", database=str(file.absolute())), shared=False)

    @classmethod
    def at(cls, text: str) -> Self:
        try:
            url = make_url(text)
        except (ArgumentError, ValueError):
            url = None
        # With a bare @ in the password, the rest of it would be taken for the host, and be shown as that.
        if url is None or (url.get_backend_name() != "sqlite" and text.count("@") > 1):
            raise ImgmlError(
                "--storage takes a URL like postgresql://user:password@host/database or sqlite:///study.db. "
                "In a name or a password, write @ as %40."
            )
        if url.get_backend_name() == "sqlite" and url.database in (None, "", ":memory:"):
            raise ImgmlError("--storage needs SQLite to have a file, like sqlite:///study.db")
        is_postgres = url.drivername in ("postgres", "postgresql")
        return cls(url.set(drivername="postgresql+psycopg") if is_postgres else url, shared=True)

    def __str__(self) -> str:
        if (kind := self.url.get_backend_name()) == "sqlite":
            return f"'{self.url.database}'"
        return f"{kind}://{self.url.host or ''}{f':{self.url.port}' if self.url.port else ''}/{self.url.database or ''}"

    # Workers that start together race to create the tables, and the losers find them made on their next try.
    @tenacity.retry(
        retry=tenacity.retry_if_exception_type((DBAPIError, optuna.exceptions.StorageInternalError, AssertionError)),
        stop=tenacity.stop_after_attempt(4) | tenacity.stop_after_delay(5),
        wait=tenacity.wait_random(0.1, 0.5),
        reraise=True,
    )
    def _open(self) -> RDBStorage:
        url = self.url.render_as_string(hide_password=False).replace("{", "{{").replace("}", "}}")  # Optuna formats it.
        engine = {"pool_pre_ping": True, "connect_args": _CONNECT.get(self.url.get_backend_name(), {})}
        try:
            database = RDBStorage(url, engine, skip_compatibility_check=not self.shared)
        except ImportError:
            raise ImgmlError(f"{self} needs its Python driver. For PostgreSQL: pip install 'psycopg[binary]'") from None
        except RuntimeError as error:  # Its tables are those of another release of Optuna, which says what to do.
            raise ImgmlError(f"{self}: {self._scrubbed(error)}") from None
        # Nobody else uses our own file, so it can follow Optuna's releases unasked.
        if not self.shared and database.get_current_version() != database.get_head_version():
            database.upgrade()
        return database

    @contextmanager
    def opened(self) -> Iterator[RDBStorage]:
        """Whatever goes wrong with the database inside the block is explained."""
        try:
            database = self._open()
            try:
                yield database
            finally:
                database.engine.dispose()
        except (SQLAlchemyError, optuna.exceptions.StorageInternalError) as error:
            cause = error if isinstance(error, SQLAlchemyError) else error.__cause__
            way_out = "Check --storage and its server." if self.shared else "If it is damaged, delete it and --resume."
            problem = self._scrubbed(getattr(cause, "orig", cause))
            raise ImgmlError(f"cannot use the study in {self}: {problem}. {way_out}") from None

    def _scrubbed(self, error: object) -> str:
        text = str(error).strip().partition("\n")[0].rstrip(".")
        in_query = (value for key, values in self.url.normalized_query.items() if "pass" in key for value in values)
        for secret in filter(None, (self.url.password, *in_query)):
            for spelling in (secret, quote(secret, safe=""), quote_plus(secret)):
                text = text.replace(spelling, "***")
        return text
