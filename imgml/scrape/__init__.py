"""From search words, pages or lists of URLs to a dataset.

>>> report = scrape(["kiwi=kiwi fruit", "mango=mango fruit"], "fruit", limit=300)
>>> report.kept
"""

import errno
import logging
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from imgml.data.types import PathLike
from imgml.errors import ImgmlError, counted, suggest
from imgml.options import flag, one_or_many
from imgml.scrape.engines import DEFAULT_ENGINE, ENGINES
from imgml.scrape.engines.base import Engine
from imgml.scrape.finds import parse_url
from imgml.scrape.network import Network
from imgml.scrape.options import SEARCH_LIMIT, ScrapeOptions
from imgml.scrape.outcomes import Outcome, Skip
from imgml.scrape.report import OUTCOMES_FILE, Report, ScrapeError
from imgml.scrape.run import Progress, Run
from imgml.scrape.sources import Source, read_source

__all__ = ["Progress", "Report", "ScrapeError", "ScrapeOptions", "scrape"]

log = logging.getLogger(__name__)


def scrape(
    sources: PathLike | Iterable[PathLike],
    out: PathLike,
    *,
    on_progress: Callable[[Progress], None] = lambda progress: None,
    network: Network | None = None,
    **options: Any,
) -> Report:
    """Add the images of `sources`, each written `[LABEL=]SOURCE`, to the dataset `out`.

    `options` are the fields of `ScrapeOptions`. If a search fails, or no image is found, the other sources are
    finished first, and then `ScrapeError` is raised.
    """
    chosen = _options(options)
    arguments = [sources] if isinstance(sources, str | os.PathLike) else sources
    read = [read_source(argument, chosen.depth) for argument in dict.fromkeys(arguments)]
    engine = _engine(read, chosen)
    keyed = {f"{source.key} {engine.identity}" if engine and source.words else source.key: source for source in read}
    read = [replace(source, key=key) for key, source in keyed.items()]
    if os.path.exists(out) and not os.path.isdir(out):
        raise ImgmlError(f"--out '{os.fspath(out)}' is a file. Give a folder.")

    run = Run(read, Path(out), chosen, engine, _named_hosts(read, chosen), network or Network())
    try:
        report, failures = run.until_done(on_progress)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EFBIG, errno.EACCES, errno.EROFS):
            raise
        message = f"cannot write to '{os.fspath(out)}': {error.strerror}. Once you can, the same command goes on."
        raise ImgmlError(message) from None
    _conclude(report, failures, read, chosen)
    return report


def _options(given: dict[str, Any]) -> ScrapeOptions:
    known = [field.name for field in fields(ScrapeOptions)]
    for name in given.keys() - known:
        raise ImgmlError(f"unknown option '{name}'. {suggest(name, known)}")
    return replace(ScrapeOptions(**given), allow_host=tuple(one_or_many(given.get("allow_host") or ())))


def _engine(sources: Sequence[Source], options: ScrapeOptions) -> Engine | None:
    """The engine, if one is needed. An option that would do nothing is refused."""
    if not sources:
        raise ImgmlError("no source was given. Give search words, a URL or a file of URLs.")
    others = [source.name for source in sources if not source.words]
    if options.licence is not None and others:
        raise ImgmlError(f"--licence cannot be applied to '{others[0]}': only a search engine can filter by licence.")
    if len(others) == len(sources):
        for name in ("engine", "engine_url", "contact"):
            if getattr(options, name) is not None:
                raise ImgmlError(f"{flag(name)} is for search words, and no source is a search. Leave it out.")
        return None
    if (name := options.engine or DEFAULT_ENGINE) not in ENGINES:
        raise ImgmlError(f"unknown engine '{name}'. {suggest(name, ENGINES)}")
    if options.depth and not others and ENGINES[name].finds_images:
        raise ImgmlError(f"--depth follows links on pages, and {name} finds images, not pages. Leave it out.")
    return ENGINES[name](options)


def _named_hosts(sources: Sequence[Source], options: ScrapeOptions) -> set[str]:
    """The hosts that may be private, because the user wrote them."""
    hosts = set()
    for host in options.allow_host:
        bracketed = f"[{host}]" if host.count(":") > 1 and "[" not in host else host
        try:
            hosts.add(parse_url(host if "://" in host else f"http://{bracketed}").raw_host.decode())
        except Skip:
            raise ImgmlError(f"--allow-host '{host}' is not a host. Write it like images.example.org.") from None
    origins = {"/".join(find.url.split("/", 3)[:3]) for source in sources for find in source.finds}
    for origin in (*origins, options.engine_url or ""):
        with suppress(Skip):
            hosts.add(parse_url(origin).raw_host.decode())
    return hosts


def _conclude(report: Report, failures: list[str], sources: Sequence[Source], options: ScrapeOptions) -> None:
    if report.under_two_labels:
        images = counted(report.under_two_labels, "image")
        log.info(f"{images} found under two labels and left unlabelled. Decide with: imgml label {report.out}")
    if failures:
        raise ScrapeError(" ".join(dict.fromkeys(failures)), report)
    if not any(report.outcomes[found] for found in (Outcome.KEPT, Outcome.DUPLICATE, Outcome.DISCARDED)):
        reason = max(report.outcomes, key=lambda name: (name != Outcome.PAGE, report.outcomes[name]), default="")
        why = f" ({reason}: {report.examples[reason]})" if reason else ""
        raise ScrapeError(f"no images found{why}. Each URL's outcome is in {report.out / OUTCOMES_FILE}.", report)
    for source in sources:
        kept = report.by_source[source.name][Outcome.KEPT]
        if kept < (options.limit or (SEARCH_LIMIT if source.words else 1)):
            log.warning(f"'{source.name}' ran out after {counted(kept, 'image')}.")
