"""Stopping and going on, beside people who work on the dataset."""

import errno
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from helpers import command
from sites import files, outcomes, photo, photos, rows, site  # noqa: F401

from imgml.data.labels import editing_labels
from imgml.errors import ImgmlError
from imgml.label.ledger import Mark
from imgml.label.opening import open_ledger
from imgml.scrape import run, scrape
from imgml.scrape.collection import Collection

# ruff: noqa: F811

LABELS = Path("out/labels.csv")


def edit(name, **cells):
    path = rows()[name]["path"]
    with editing_labels(LABELS) as table:
        table.update(path, **cells)


def assert_rows_match_files():
    assert sorted(row["path"] for row in rows().values()) == files()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl-C to one process")
@pytest.mark.parametrize(("name", "code"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_a_stopped_run_goes_on_without_fetching_again(site, name, code):
    reached, release = threading.Event(), threading.Event()
    page = site.gallery("/", photos(range(6)))
    site["/3.jpg"] = lambda request: reached.set() or (release.wait(60) and photo(3))
    arguments = command("scrape", f"cat={page}", "--out", "out", "--per-host", 1)
    with subprocess.Popen(arguments, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        try:
            assert reached.wait(60)
            with pytest.raises(ImgmlError, match="another scrape is writing to 'out'"):
                scrape(page, "out")
            process.send_signal(getattr(signal, name))
            assert process.wait(60) == code
        finally:
            process.kill()
            release.set()
    if name == "SIGINT":
        assert len(rows()) == 3
    site.requests.clear()
    assert scrape(f"cat={page}", "out").kept == 6
    assert sorted(site.asked()) == ["/3.jpg", "/4.jpg", "/5.jpg", "/robots.txt"]
    assert_rows_match_files()


def test_a_finished_run_asks_for_nothing_until_it_is_refreshed(site):
    page = site.gallery("/", {**photos([1]), "/bad.jpg": b""})
    scrape(page, "out")
    before, site.requests = LABELS.read_bytes(), []
    site.gallery("/", photos([1, 2]))
    assert scrape(page, "out").kept == 1 and not site.requests and LABELS.read_bytes() == before
    assert scrape(page, "out", refresh=True).kept == 2 and site.asked(".jpg") == ["/2.jpg"]


@pytest.mark.parametrize("journal_lost", [False, True])
def test_what_a_person_decided_stays(site, journal_lost):
    scrape(f"cat={site.gallery('/cats', photos(range(4)))}", "out")
    edit("0.jpg", label="lynx", labelled_by="person")
    edit("1.jpg", label="lynx")  # As in a spreadsheet.
    edit("2.jpg", discarded="true")
    edit("3.jpg", note="keep this")
    decided = {name: rows()[name] for name in ("0.jpg", "1.jpg", "2.jpg")}
    if journal_lost:
        shutil.rmtree("out/.scrape")
    larger = {f"/large{seed}.jpg": photo(seed, (240, 180)) for seed in range(4)}
    scrape([f"cat={site.url}/cats", f"dog={site.gallery('/dogs', larger)}"], "out")
    assert all(rows()[name].items() >= row.items() for name, row in decided.items())
    assert outcomes()["large2.jpg"] == "discarded" and len(files()) == 4
    assert rows()["3.jpg" if journal_lost else "large3.jpg"]["note"] == "keep this"
    assert_rows_match_files()


def test_a_deleted_image_does_not_come_back_and_the_limit_is_made_up(site):
    page = site.gallery("/", {**photos([1, 2]), "/large.jpg": photo(1, (240, 180)), **photos([3, 4])})
    scrape(page, "out", limit=2)
    Path("out", rows()["1.jpg"]["path"]).unlink()
    scrape(page, "out", limit=2)
    assert set(rows()) == {"2.jpg", "3.jpg"}
    assert_rows_match_files()


def test_an_image_that_is_put_back_gets_its_row_back(site):
    source = f"cat={site.gallery('/', photos([1, 2]))}"
    scrape(source, "out")
    before = rows()
    away = Path("out", before["1.jpg"]["path"]).rename("away")
    scrape(source, "out")
    away.rename(Path("out", before["1.jpg"]["path"]))
    scrape(source, "out")
    assert rows() == before


def test_a_label_given_during_a_run_stays(site):
    page = site.gallery("/", photos([1, 2]))
    scrape(f"cat={page}", "out")
    larger = {
        "/large1.jpg": lambda request: edit("1.jpg", label="lynx", labelled_by="person") or photo(1, (240, 180)),
        "/large2.jpg": photo(2, (240, 180)),
    }
    scrape(f"cat={site.gallery('/larger', larger)}", "out")
    scrape(f"cat={page}", "out")
    assert {name: row["label"] for name, row in rows().items()} == {"1.jpg": "lynx", "large2.jpg": "cat"}
    assert_rows_match_files()


def test_a_labelling_page_that_is_open_follows_an_image_to_its_larger_copies(site):
    scrape(f"cat={site.gallery('/', photos([1, 2]))}", "out")
    ledger = open_ledger(Path("out"), None, None, False)
    one, two = (ledger.paths.index(rows()[name]["path"]) for name in ("1.jpg", "2.jpg"))
    for width in (240, 320):
        larger = {f"/{width}-{seed}.jpg": photo(seed, (width, width * 3 // 4)) for seed in (1, 2)}
        scrape(f"cat={site.gallery(f'/{width}', larger)}", "out")
    assert Path(ledger.image_file(one)).read_bytes() == larger["/320-1.jpg"]
    ledger.write([(one, lambda _: Mark("puma", "person")), (two, lambda _: Mark(not_label="cat"))])
    scrape(f"cat={site.url}/320", "out")
    said = {name: (row["label"], row["not_label"]) for name, row in rows().items()}
    assert said == {"320-1.jpg": ("puma", ""), "320-2.jpg": ("", "cat")}
    assert_rows_match_files()


def test_the_users_own_images_are_left_alone_and_not_added_again(site):
    (own := Path("out/mine.jpg")).parent.mkdir()
    own.write_bytes(photo(1, (80, 60)))
    scrape(f"cat={site.gallery('/', photos([1, 2]))}", "out")
    assert own.read_bytes() == photo(1, (80, 60)) and list(rows()) == ["2.jpg"] and len(files()) == 2


def test_labels_without_their_images_fetch_them_again(site):
    scrape(f"cat={site.gallery('/', photos([1, 2, 3]))}", "out")
    edit("1.jpg", label="lynx", labelled_by="person")
    edit("2.jpg", discarded="true")
    Path("copy").mkdir()
    scrape(shutil.copy(LABELS, "copy"), "copy")
    assert rows("copy") == rows() and len(files("copy")) == 2


def test_an_emptied_folder_starts_afresh(site):
    page = site.gallery("/", photos([1, 2]))
    scrape(page, "out")
    for file in Path("out").glob("[!.]*"):
        file.unlink()
    assert scrape(page, "out").kept == len(files()) == 2


@pytest.mark.parametrize("step", ["write_bytes", "replace", "unlink", "commit"])
def test_a_full_disk_at_any_step_loses_nothing(site, monkeypatch, step):
    def fail(*arguments, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    scrape(f"cat={site.gallery('/small', photos([1]))}", "out")
    source = f"cat={site.gallery('/', {'/large.jpg': photo(1, (240, 180)), **photos([2])})}"
    with monkeypatch.context() as patch, pytest.raises(ImgmlError, match="No space left on device"):
        if step == "commit":
            save = Collection.save
            patch.setattr(Collection, "save", lambda self, picture: (save if picture.staged else fail)(self, picture))
        else:
            patch.setattr(Path, step, fail)
        scrape(source, "out")
    scrape(source, "out")
    assert {name: row["label"] for name, row in rows().items()} == {"large.jpg": "cat", "2.jpg": "cat"}
    assert_rows_match_files()


def test_a_download_that_a_power_cut_emptied_is_fetched_again(site, monkeypatch):
    page = site.gallery("/", photos([1]))
    with monkeypatch.context() as patch:
        patch.setattr(run, "publish", lambda collection: None)
        scrape(page, "out")
    next(Path("out/.scrape/staged").iterdir()).write_bytes(b"")
    scrape(page, "out")
    assert [Path("out", name).read_bytes() for name in files()] == [photo(1)]


def test_a_damaged_journal_is_named_and_costs_no_image(site):
    page = site.gallery("/", photos([1, 2, 3]))
    scrape(page, "out", limit=2)
    Path("out/.scrape/journal.sqlite").write_bytes(b"not a database" * 99)
    with pytest.raises(ImgmlError, match=r"\.scrape' is damaged\. Delete it"):
        scrape(page, "out", limit=2)
    shutil.rmtree("out/.scrape")
    assert scrape(page, "out", limit=2).kept == len(files()) == 2
