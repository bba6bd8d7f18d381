import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from imgml.cli import shared

if TYPE_CHECKING:
    from imgml.scrape import Progress, Report


def scrape(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="[LABEL=]SOURCE...",
            help="Search words, the URL of a page or an image, a text or CSV file of URLs, or - for such a list.",
        ),
    ],
    out: Annotated[str, typer.Option(metavar="DIR", help="The dataset to make or to add to.")],
    limit: Annotated[
        int | None, typer.Option(metavar="N", help="Images to keep from each source. Default: 100 a search, else all.")
    ] = None,
    engine: Annotated[
        str | None, typer.Option(metavar="NAME", help="commons, google or duckduckgo. Default: commons.")
    ] = None,
    engine_url: Annotated[
        str | None, typer.Option(metavar="URL", help="Another address for the engine, such as a wiki's api.php.")
    ] = None,
    licence: Annotated[
        str | None,
        typer.Option(
            "--licence", "--license", metavar="NAME", help="public-domain, cc-by or cc-by-sa; each admits the freer."
        ),
    ] = None,
    contact: Annotated[
        str | None,
        typer.Option(metavar="C", help="Your e-mail address or URL, sent only to Commons. Default: $IMGML_CONTACT."),
    ] = None,
    depth: Annotated[int, typer.Option(metavar="N", help="Follow this many links in a row, on the same site.")] = 0,
    min_size: Annotated[int, typer.Option(metavar="PX", help="Skip an image with a shorter side.")] = 50,
    refresh: Annotated[
        bool, typer.Option("--refresh", help="Read pages and searches again, and retry what was skipped.")
    ] = False,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="HOST", help="A private host that pages may lead to. Repeatable.")
    ] = None,
    per_host: Annotated[int, typer.Option(metavar="N", help="Requests to one host at a time.")] = 4,
    delay: Annotated[float, typer.Option(metavar="S", help="Least seconds between requests to one host.")] = 0,
    retries: Annotated[int, typer.Option(metavar="N", help="Further attempts after a failure that may pass.")] = 3,
    max_megabytes: Annotated[float, typer.Option(metavar="N", help="Refuse a larger download.")] = 50,
    max_page_megabytes: Annotated[float, typer.Option(metavar="N", help="Refuse a larger page.")] = 10,
    max_megapixels: shared.MaxMegapixels = 200,
    max_seconds: Annotated[float, typer.Option(metavar="N", help="Give up a slower download.")] = 60,
) -> None:
    """Collect images from search words, pages or lists of URLs into a dataset. The same command resumes.

    \b
    Examples:
      imgml scrape kiwi="kiwi fruit" mango="mango fruit" --out fruit/ --limit 300
      imgml scrape https://example.org/gallery --out banners/ --depth 1
      imgml scrape urls.csv --out photos/
    """
    arguments = dict(locals())
    from imgml.scrape import ScrapeError, scrape

    try:
        with _progress() as show:
            report = scrape(**arguments, on_progress=show)
    except ScrapeError as error:
        _print_report(error.report)
        raise
    except KeyboardInterrupt:
        shared.say("Interrupted. What was downloaded is kept, and the same command goes on from there.")
        raise
    _print_report(report)


@contextmanager
def _progress() -> Iterator[Callable[["Progress"], None]]:
    if not sys.stderr.isatty():
        yield lambda progress: None
        return

    from rich.console import Console

    with Console(stderr=True).status("starting") as status:
        yield lambda progress: status.update(f"{progress.kept:,} kept, {progress.visited:,} URLs visited")


def _print_report(report: "Report") -> None:
    from imgml.cli.scores import print_table
    from imgml.scrape.outcomes import Outcome

    if not report.outcomes:
        return
    by_source = [
        [name, f"{counts[Outcome.KEPT]:,}", f"{counts.total() - counts[Outcome.KEPT] - counts[Outcome.PAGE]:,}"]
        for name, counts in report.by_source.items()
    ]
    by_outcome = [
        [outcome, f"{count:,}", report.examples[outcome]] for outcome in Outcome if (count := report.outcomes[outcome])
    ]
    with shared.until_pipe_closes():
        print_table(["source", "kept", "skipped"], by_source, numbers_from=1)
        print()
        print_table(["outcome", "URLs", "for example"], by_outcome)
