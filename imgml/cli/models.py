from typing import Annotated

import typer

from imgml.errors import ImgmlError


def models(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="A registry name or a model folder.")] = None,
    config: Annotated[bool, typer.Option("--config", help="Print its settings, as a file to edit.")] = False,
) -> None:
    """List the models, or describe one.

    \b
    Examples:
      imgml models
      imgml models classifier --config > mine.yaml
    """
    from imgml.cli.scores import print_table
    from imgml.data.text_files import read_text
    from imgml.models.folder import CONFIG, read_manifest
    from imgml.models.registry import ENTRIES, finished_runs, locate

    if name is None:
        if config:
            raise ImgmlError("--config needs a model's name: imgml models classifier --config")
        rows = [[e.name, e.task, "yes" if e.weights else "no", e.summary] for e in ENTRIES.values()]
        rows += [[run.as_posix(), "", "yes", "Trained here"] for run in finished_runs()]
        print_table(["name", "task", "trained", "what it is"], rows)
        return
    entry = ENTRIES.get(name)
    folder = entry.folder if entry else locate(name)
    manifest = read_manifest(folder) if folder else None
    if config:
        print(read_text(entry.config_file if entry else locate(name) / CONFIG), end="")
        return
    rows = [["name", name], ["what it is", entry.summary], ["task", entry.task]] if entry else [["name", name]]
    if manifest:
        rows += [] if entry else [["task", manifest.task.kind]]
        rows += [["labels", ", ".join(manifest.task.labels)], ["folder", str(folder)]]
        rows += [["fetches", f"{manifest.encoder.name}, on its first use"]] if manifest.encoder else []
    elif entry:
        rows.append(["train it", entry.how_to_train])
    print_table(None, rows)
