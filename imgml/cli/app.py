"""Puts the verbs together, and turns errors into messages and exit codes."""

import gc
import logging
import os
import sys
import traceback
import warnings
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperCommand

import imgml
from imgml.cli import augment, evaluate, label, models, predict, scrape, serve, train, tune
from imgml.cli.shared import Exit, say
from imgml.errors import ImgmlError


class _Command(TyperCommand):
    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        """List the ops, which are too slow to import until the help is asked for."""
        if any("--op" in parameter.opts for parameter in self.params):
            from imgml.ops import OPS, defaults_of

            with formatter.section("Ops, with their defaults (each also takes p, the share of images that it changes)"):
                formatter.write_dl([(defaults_of(op), (op.__doc__ or "").replace("`", "")) for op in OPS.values()], 44)


app = typer.Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
_MAKING = (scrape.scrape, label.label, augment.augment, train.train, tune.tune)
_USING = (evaluate.evaluate, predict.predict, models.models, serve.serve)
for verb in (*_MAKING, *_USING):
    app.command(cls=_Command)(verb)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"imgml {imgml.__version__}")
        raise typer.Exit


@app.callback()
def imgml_(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """From no data to a checked image model, on a laptop CPU.

    \b
      imgml predict assets/ --model contrast --fail-on fail
      imgml train --data photos/ --out runs/mine
      imgml evaluate photos/ --model runs/mine --require 'accuracy>=0.9'
      imgml predict new/ --model runs/mine

    Exit codes: 0 done, 1 a check failed, 2 could not do the job, 3 some inputs could not be read, 130 interrupted.
    """


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(("warning: " if record.levelno >= logging.WARNING else "") + record.getMessage())


def run() -> NoReturn:
    # A command is too short-lived to gain from collecting the many objects that importing its libraries makes.
    gc.set_threshold(100_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads spin, on the cores that we are using.
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")  # Each image already has a thread.
    warnings.filterwarnings("ignore", module="PIL")
    log = logging.getLogger("imgml")
    log.addHandler(_Notes())
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        app(prog_name="imgml")
    except ImgmlError as error:
        say(f"error: {error}")
    except OSError as error:
        say(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error.strerror or error}")
    except Exception:
        traceback.print_exc()
        say("error: imgml crashed. This is a bug; please report it with the lines above.")
    finally:
        gc.freeze()  # Spares the interpreter a last collection as it ends.
    sys.exit(Exit.CANNOT)
