import errno
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from helpers import command, picture, save
from labelling import Tab, colour_embedder, flat_colours, labels, rows, write_rows  # noqa: F401

from imgml.data.dataset import read_dataset
from imgml.data.labels import LabelsFile, editing_labels, read_labels
from imgml.errors import ImgmlError
from imgml.label import label


def make(*paths):
    for seed, path in enumerate(paths):
        save(picture(seed=seed), f"d/{path}")


def test_label_that_was_called_saved_survives_kill_9():
    make("a.png", "b.png")
    arguments = command("label", "d", "--text", "--no-open")
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            Tab(process.stdout.readline()).say(1, "007")
        finally:
            process.kill()
    assert rows() == {"b.png": {"path": "b.png", "label": "007", "labelled_by": "person"}}


def test_two_pages_and_another_writer_lose_nothing():
    flat_colours(8)

    def scrape(number):
        with editing_labels(Path("d/labels.csv")) as table:
            table.update(f"new-{number}.png", label="red", labelled_by="query", url=f"u{number}")

    with label("d") as one, label("d") as other, ThreadPoolExecutor(6) as pool:
        tabs = Tab(one.address), Tab(other.address)
        jobs = [(pool.submit(tabs[n % 2].say, n, "seen"), pool.submit(scrape, n)) for n in range(24)]
        assert all(job.exception() is None for pair in jobs for job in pair)
    assert sorted(row["label"] for row in rows().values()) == ["red"] * 24 + ["seen"] * 24
    assert rows()["new-7.png"]["url"] == "u7"


def test_writer_that_saves_often_sees_an_edit_of_the_same_size_and_time():
    file = LabelsFile(Path("labels.csv"))
    with file.editing() as table:
        table.update("a.png", label="cat")
    before = os.stat("labels.csv")
    Path("labels.csv").write_bytes(Path("labels.csv").read_bytes().replace(b"cat", b"dog"))
    os.utime("labels.csv", ns=(before.st_atime_ns, before.st_mtime_ns))
    with file.editing() as table:
        table.update("b.png", label="fox", note="a new column")
    assert Path("labels.csv").read_text().splitlines() == ["path,label,note", "a.png,dog,", "b.png,fox,a new column"]


def test_full_disk_is_reported_changes_nothing_and_can_be_retried(monkeypatch):
    flat_colours(2, labelled=1)
    before, action = Path("d/labels.csv").read_bytes(), {"id": "1", "verdicts": [{"image": 1, "kind": "discard"}]}

    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with label("d") as server:
        tab = Tab(server.address)
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", full)
            reply = tab.http.post("/api/save", json=[action])
        assert reply.status_code == 500 and "labels.csv: No space" in reply.json()["error"]
        assert Path("d/labels.csv").read_bytes() == before and tab.status()["discarded"] == 0
        tab.act(**action)
        tab.act(**action)
        assert "blue-1.png" not in labels()
        tab.act(undo="1")
    assert labels()["blue-1.png"] is None


def test_undo_restores_a_scraped_label_but_spares_a_later_one():
    make("a.png", "b.png")
    write_rows({"a.png": "cat,query,mine", "b.png": "cat,query,"}, header="path,label,labelled_by,notes")
    with label("d") as server:
        tab = Tab(server.address)
        first, second = tab.say(0, "dog"), tab.say(1, "dog")
        tab.say(1, "fox")
        tab.act(undo=second)
        tab.act(undo=first)
    assert rows()["a.png"] == {"path": "a.png", "label": "cat", "labelled_by": "query", "notes": "mine"}
    assert rows()["b.png"]["label"] == "fox"


def test_confirming_a_grid_spares_what_another_tab_has_labelled():
    make("a.png", "b.png")
    with label("d") as server:
        tab = Tab(server.address)
        tab.say(0, "dog")
        tab.act(verdicts=[{"image": n, "kind": "label", "label": "cat"} for n in (0, 1)], unless_checked=True)
    assert labels() == {"a.png": "dog", "b.png": "cat"}


def test_edits_to_class_folders_leave_every_other_label_as_it_was():
    make("cat/a.png", "cat/b.png", "cat/c.png", "dog/d.png", "dog/e.png", "f.png")
    expected = labels()
    with label("d") as server:
        tab = Tab(server.address)
        for image, path in enumerate(expected):
            tab.say(image, "new")
            expected[path] = "new"
            assert labels() == expected


def test_rename_merges_and_can_be_undone():
    make("cat/a.png", "dog/b.png", "kitten/c.png", "kitten/d.png")
    with label("d") as server:
        tab = Tab(server.address)
        renaming = tab.act(rename=["kitten", "cat"])
        assert list(labels().values()) == ["cat", "dog", "cat", "cat"]
        assert [(own["name"], own["checked"]) for own in tab.status()["classes"]] == [("cat", 3), ("dog", 1)]
        tab.act(undo=renaming)
        assert [own["name"] for own in tab.status()["classes"]] == ["cat", "dog", "kitten"]
    assert list(labels().values()) == ["cat", "dog", "kitten", "kitten"]


@pytest.mark.parametrize("folders", [["images"], ["monday", "tuesday", "friday"]])
def test_folders_that_are_no_classes_are_unlabelled_here_and_for_training(folders):
    make(*(f"{folder}/{name}.png" for folder in folders for name in "ab"))
    with label("d", classes=["cat", "dog"]) as server:
        tab = Tab(server.address)
        assert [own["name"] for own in tab.status()["classes"]] == ["cat", "dog"]
        tab.say(0, "cat")
    assert list(labels().values()) == ["cat"] + [None] * (2 * len(folders) - 1)


def test_folder_beside_the_named_classes_is_asked_about_and_keeps_its_label():
    make("cat/a.png", "dog/b.png", "unsorted/c.png", "unsorted/d.png")
    with label("d", classes=["cat", "dog"]) as server:
        tab = Tab(server.address)
        assert {card["path"] for card in tab.cards()} == {"unsorted/c.png", "unsorted/d.png"}
        tab.say(2, "dog")
    assert list(labels().values()) == ["cat", "dog", "dog", "unsorted"]


def test_splits_with_their_own_files_keep_their_labels_and_groups():
    make("train/a.png", "train/b.png", "test/c.png")
    write_rows({"a.png": "cat,g1", "b.png": "dog,g2"}, "d/train", "path,label,group")
    write_rows({"c.png": "fox"}, "d/test")
    with label("d") as server:
        Tab(server.address).say(1, "owl")
    found = [(sample.label, sample.split, sample.group) for sample in read_dataset("d")]
    assert found == [("fox", "test", None), ("owl", "train", "g1"), ("dog", "train", "g2")]


def test_read_only_data_is_labelled_in_a_file_that_is_a_dataset_itself(monkeypatch):
    make("train/cat/a.png", "train/dog/b.png", "test/dog/c.png")
    write_rows({"train/cat/a.png": "cat,Ann", "train/dog/b.png": "dog,Bo"}, header="path,label,author")
    before = sorted(Path("d").rglob("*"))
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK or "d" not in Path(path).parts[-2:])
    for image, name in enumerate(["fox", "owl"]):  # The second run goes on from the first.
        with label("d") as server:
            Tab(server.address).say(image, name)
    assert sorted(Path("d").rglob("*")) == before
    assert labels("d-labels.csv") == {"test/dog/c.png": "fox", "train/cat/a.png": "owl", "train/dog/b.png": "dog"}
    assert [sample.split for sample in read_dataset("d-labels.csv")] == ["test", "train", "train"]
    assert rows("d-labels.csv")["d/train/cat/a.png"]["author"] == "Ann"


def test_out_never_mixes_two_datasets():
    make("a.png")
    Path("other.csv").write_text("path,label\nelsewhere/z.png,cat\n")
    with pytest.raises(ImgmlError, match="labels of other images"):
        label("d", out="other.csv")


def test_listing_is_edited_in_place_under_its_own_spelling_of_a_path():
    make("x/é.png", "unlisted.png")
    Path("d/some.csv").write_text("File Name;Class\nx\\e\u0301.png;cat\n", encoding="utf-8")
    with label("d/some.csv") as server:
        Tab(server.address).say(0, "=1+1")
    assert [row["label"] for row in read_labels(Path("d/some.csv")).rows.values()] == ["=1+1"]


def test_discarded_image_can_be_restored_in_a_later_run():
    make("cat/a.png", "cat/b.png", "dog/c.png")
    with label("d") as server:
        Tab(server.address).say(0, kind="discard")
    assert "cat/a.png" not in labels() and Path("d/cat/a.png").exists()
    with label("d") as server:
        tab = Tab(server.address)
        [card] = tab.post("pile", {"kind": "discarded"})["cards"]
        tab.say(card["image"], kind="restore")
    assert labels()["cat/a.png"] == "cat"


def test_refused_label_does_not_hold_up_the_others():
    make("a.png", "b.png", "c.png")
    typed = {"wrong": (0, "12G"), "long": (1, "1234"), "nowhere": (9, "123"), "fine": (2, " 1a2 ")}
    actions = [{"id": n, "verdicts": [{"image": i, "kind": "label", "label": text}]} for n, (i, text) in typed.items()]
    with label("d", text=True, alphabet="0-9A-F", length="3", ignore_case=True) as server:
        refused = Tab(server.address).post("save", actions)["refused"]
    assert list(refused) == ["wrong", "long", "nowhere"] and "--alphabet 0-9A-F" in refused["wrong"]
    assert labels() == {"a.png": None, "b.png": None, "c.png": "1A2"}
