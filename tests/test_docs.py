"""The manual is run, and not only read."""

import importlib.util
import re
import shlex
import shutil
from contextlib import redirect_stdout, suppress
from pathlib import Path

import pytest
import typer
import yaml
from helpers import ROOT, banner, picture, save

from imgml.augment import generate
from imgml.cli.app import app
from imgml.models.registry import ENTRIES, Entry
from imgml.train import train

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# These need the internet, a large download or a person. Their own tests run them; here only their flags are checked.
PARSED_ONLY = re.compile(r"^(scrape|serve|label)\b|zero-shot|--model (fruit|pets)( |$)|configs/|\$")
SMALL = {"views": {"kind": "resize", "size": 16}, "network": {"kind": "conv", "channels": [8], "hidden": [8]}}


def name(page):
    return page.relative_to(ROOT).as_posix()


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [match[1] for line in lines if (match := re.search(r"(?:^\s*|-m |bin/)imgml (.*)", line))]


@pytest.fixture(scope="module")
def things_the_docs_name(tmp_path_factory):
    root = tmp_path_factory.mktemp("manual")
    for offset, folder in enumerate(("photos", "more-photos", "fruits")):
        for number in range(60):
            label, colour = (("cat", "red"), ("dog", "blue"))[number % 2]
            save(picture(colour, 100 * offset + number), root / folder / label / f"{number}.png")
    for path in ("new/a.png", "assets/a.png", "scans/a.png"):
        save(banner(text="2048"), root / path)
    generate("captcha", root / "mine", 12, style="plain")
    generate("contrast", root / "signs", 6, size=128)
    (root / "mine.yaml").write_text("train: {batch_size: 8}")
    train(root / "photos", out=root / "model", settings=SMALL | {"train.steps": 30, "train.learning_rate": 0.01})
    return root


@pytest.fixture
def workspace(things_the_docs_name, tmp_path, monkeypatch):
    """Every file that the docs name, and models that train in a moment with no download."""
    shutil.copytree(things_the_docs_name, tmp_path, dirs_exist_ok=True)
    for entry in ENTRIES.values():
        defaults = yaml.safe_load(entry.config_file.read_text(encoding="utf-8"))
        defaults |= SMALL | {"init": "random"} if entry.name == "classifier" else {}
        if entry.name != "zero-shot":
            defaults["train"] = defaults.get("train", {}) | {"epochs": None, "steps": 2}
        (tmp_path / f".{entry.name}.yaml").write_text(yaml.safe_dump(defaults))
    monkeypatch.setattr(Entry, "config_file", property(lambda entry: tmp_path / f".{entry.name}.yaml"))


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=name)
def test_commands_and_python_in_the_docs_work(page, workspace):
    root = typer.main.get_command(app)
    for line in commands(page):
        command, *target = re.split(r" >>? ", line)
        verb, *arguments = shlex.split(command, comments=True)
        if PARSED_ONLY.search(command):
            root.commands[verb].make_context(verb, arguments).close()
            continue
        for model in re.findall(r"--model (runs/\S+)", command):
            with suppress(FileExistsError):
                shutil.copytree("model", model)
        output = Path(target[0] if target and "$" not in target[0] else "output.txt")
        with output.open("w", encoding="utf-8") as file, redirect_stdout(file):
            assert root.main([verb, *arguments], standalone_mode=False) in (None, 0, 1), line
    for code in blocks(page, "python"):
        if not re.search(r"imgml\.(label|serve|scrape|ops)", code):
            exec(code, {})


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)(?:#([^)]*))?\)", page.read_text(encoding="utf-8")):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_reference_is_up_to_date():
    spec = importlib.util.spec_from_file_location("write_reference", ROOT / "docs" / "write_reference.py")
    spec.loader.exec_module(writer := importlib.util.module_from_spec(spec))
    for file, text in writer.pages().items():
        assert file.read_text(encoding="utf-8") == text, "run: make docs"
