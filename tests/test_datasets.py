import os
import tempfile
import threading
from pathlib import Path

import pytest
from helpers import picture, save
from hypothesis import given
from hypothesis import strategies as st

from imgml.data.dataset import read_dataset
from imgml.data.labels import editing_labels, read_labels
from imgml.data.own_pictures import write_own_picture
from imgml.data.text_files import escape_cell, unescape_cell
from imgml.errors import ImgmlError
from imgml.label.opening import open_ledger


def make(*names, **texts):
    for name in names:
        Path("d", name).parent.mkdir(parents=True, exist_ok=True)
        Path("d", name).touch()
    for name, text in texts.items():
        Path("d", name.replace("_", ".")).write_bytes(text if isinstance(text, bytes) else text.encode())


def read(data="d", field="label", **options):
    return {Path(s.path).relative_to("d").as_posix(): getattr(s, field) for s in read_dataset(data, **options)}


def test_class_folders_with_clutter():
    make("cat/a.jpg", "cat/deeper/b.JPG", "007/c.png", "cat/.DS_Store", "cat/._a.jpg", "cat/Thumbs.db", "README")
    make("__MACOSX/cat/a.jpg", ".ipynb_checkpoints/a.jpg", "cat/.ipynb_checkpoints/a.jpg")
    os.symlink("..", "d/cat/loop")
    assert read() == {"007/c.png": "007", "cat/a.jpg": "cat", "cat/deeper/b.JPG": "cat"}


def test_split_folders_in_any_case_and_form():
    make("Train/cat/a.jpg", "VALID/cat/b.jpg", "test/c.jpg")
    Path("d/test/labels.csv").write_text("path,label\nc.jpg,dog\n")
    assert read(field="split") == {"Train/cat/a.jpg": "train", "VALID/cat/b.jpg": "val", "test/c.jpg": "test"}
    assert list(read().values()) == ["cat", "cat", "dog"]


def test_split_folder_beside_class_folders_is_ambiguous():
    make("train/a.jpg", "bus/b.jpg")
    with pytest.raises(ImgmlError, match=r"'train'.*'bus'"):
        read()


def test_rows_are_laid_over_the_folder():
    make("cat/a.jpg", "cat/b.jpg", "cat/c.jpg", "cat/d.jpg", "images/e.jpg", "images/f.jpg", "images/g.jpg")
    rows = "cat/a.jpg,dog,\ncat/b.jpg,,\ncat/d.jpg,cat,TRUE\nimages/e.jpg,cat,\nimages/g.jpg,cat,false\n"
    make(labels_csv="path,label,discarded\n" + rows)
    assert read() == {
        "cat/a.jpg": "dog",
        "cat/b.jpg": None,
        "cat/c.jpg": "cat",
        "images/e.jpg": "cat",
        "images/f.jpg": None,
        "images/g.jpg": "cat",
    }


def test_one_correction_leaves_the_other_class_folders_labelled():
    make("cat/a.jpg", "cat/b.jpg", "dog/c.jpg", "fox/d.jpg", labels_csv="path,label\ncat/a.jpg,dog\n")
    assert list(read().values()) == ["dog", "cat", "dog", "fox"]


def test_path_of_a_csv_or_json_is_the_whole_dataset():
    make("cat/a.jpg", "cat/b.jpg", some_csv="path,label\ncat/a.jpg,x\n", some_json='{"cat/b.jpg": 1e3}')
    assert read("d/some.csv") == {"cat/a.jpg": "x"}
    assert read("d/some.json") == {"cat/b.jpg": "1e3"}


def test_labels_from_names_only_when_asked():
    make("2b827.png", "2b827_3.png", "3.14_x.png")
    assert list(read(labels_from_names=True).values()) == ["2b827", "2b827", "3.14"]
    assert set(read().values()) == {None}


def test_boxes():
    make("a.png", "b.png", boxes_jsonl='{"path": "a.png", "boxes": [[1, 2, 30, 9]]}\n{"path": "b.png", "boxes": []}\n')
    assert read(field="boxes") == {"a.png": ((1, 2, 30, 9),), "b.png": ()}


@pytest.mark.parametrize(
    "text",
    [
        "path,label\nx/a.jpg,007\nx/é.jpg,NA\n",
        "\ufeffFile Name;Class\r\nx\\a.jpg;007\r\n;\r\n\r\nx\\é.jpg;NA\r\n",
        "sep=;\r\nlabel;notes;PATH\r\n007;one, two;x/a.jpg\r\nNA;;x/é.jpg\r\n",
        'My labels,,\n,,\n"path","label",\n"./x/a.jpg", "007",\nx/e\u0301.jpg , NA ,',
        "path\tlabel\rx/a.jpg\t007\rx/é.jpg\tNA\r",
        "x/a.jpg,007\nx/é.jpg,NA\n",
    ],
    ids=["clean", "excel", "sep line", "title and spaces", "tabs", "no header"],
)
def test_csv_as_people_save_it(text):
    make("x/a.jpg", "x/é.jpg", labels_csv=text)
    assert read() == {"x/a.jpg": "007", "x/é.jpg": "NA"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("path,label\na.jpg,é\n".encode("cp1252"), "not UTF-8"),
        ("path,label\na.jpg,x\n".encode("utf-16"), "not UTF-8"),
        ("path,label\na.jpg,cat\na.jpg,dog\n", "line 3.*both 'cat' and 'dog'"),
        ("path,label,split\na.jpg,cat,val\na.jpg,cat,test\n", "split of a.jpg is both 'val' and 'test'"),
        ("path,label\na.jpg,big, red\n", "line 2 has more cells"),
        ('path,label\na.jpg,"cat\nb.jpg,dog\n', "unmatched quote"),
        ("path,colour\na.jpg,red\n", "no 'label' column"),
        ("path,label,split\na.jpg,cat,tset\n", "split is 'tset'"),
    ],
)
def test_ambiguous_csv_names_the_cause(text, message):
    make("a.jpg", labels_csv=text)
    with pytest.raises(ImgmlError, match=message):
        read()


@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0") | st.sampled_from("='\t\n\r\",; -"))))
def test_any_label_reads_back_exactly(labels):
    with tempfile.TemporaryDirectory() as folder:
        with editing_labels(file := Path(folder, "labels.csv")) as table:
            for number, label in enumerate(labels):
                table.update(f"={number}.png", label=label)
        assert [row["label"] for row in read_labels(file).rows.values()] == labels


def test_writer_escapes_formulas_and_keeps_unknown_columns():
    make("a.jpg", labels_csv="path,Notes,label\na.jpg,mine,cat\n")
    with editing_labels(Path("d/labels.csv")) as table:
        table.update("a.jpg", label="=1+1")
    assert Path("d/labels.csv").read_text().splitlines() == ["path,Notes,label", "a.jpg,mine,'=1+1"]


def test_writers_at_once_lose_nothing():
    def add(number):
        with editing_labels(Path("labels.csv")) as table:
            table.update(f"{number}.png", label="x")

    threads = [threading.Thread(target=add, args=[number]) for number in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(read_labels(Path("labels.csv")).rows) == 8


def test_rows_for_new_images_leave_class_folders_as_they_were():
    make("apple/a.png", "pear/b.png", "c.png", labels_csv="path,label\nc.png,kiwi\n")
    assert read() == {"apple/a.png": "apple", "pear/b.png": "pear", "c.png": "kiwi"}


def test_box_of_a_dash_is_one_pixel_high():
    make("a.png", boxes_jsonl='{"path": "a.png", "boxes": [[291, 118, 294, 118]]}')
    assert read(field="boxes") == {"a.png": ((291, 118, 294, 119),)}


def test_a_negative_number_is_no_formula():
    assert [escape_cell(cell) for cell in ("-30.8", "-3+8", "-A1")] == ["-30.8", "'-3+8", "'-A1"]
    assert [unescape_cell(cell) for cell in ("-30.8", "'-30.8")] == ["-30.8"] * 2


@pytest.mark.parametrize(("train", "test"), [("Training", "Testing"), ("seg_train", "seg_test"), ("train", "test_set")])
def test_split_folders_under_other_names(train, test):
    make(f"{train}/cat/a.jpg", f"{test}/cat/b.jpg")
    assert read(field="split") == {f"{train}/cat/a.jpg": "train", f"{test}/cat/b.jpg": "test"}
    assert set(read().values()) == {"cat"}


@pytest.mark.parametrize("classes", [("steam_train", "bullet_train"), ("training", "match"), ("toy train",)])
def test_classes_that_only_sound_like_splits(classes):
    make(*(f"{name}/a.jpg" for name in classes))
    assert set(read().values()) == set(classes)


def test_labels_file_is_found_and_written_in_any_letter_case():
    make("cat/a.jpg", Labels_CSV="path,label\ncat/a.jpg,dog\n")
    assert read() == {"cat/a.jpg": "dog"}
    assert open_ledger(Path("d"), None, None, False).file.samefile("d/Labels.CSV")


def test_a_class_behind_a_broken_link_is_not_dropped():
    make("cat/a.jpg", "dog/b.jpg")
    os.symlink("/unmounted/fox", "d/fox")
    with pytest.raises(ImgmlError, match="'d/fox' leads to '/unmounted/fox'"):
        read()


def test_pictures_that_imgml_drew_are_no_class():
    make("cat/a.jpg")
    write_own_picture(picture(), Path("d/out/cat/a.jpg.png"), "--annotate")
    assert read() == {"cat/a.jpg": "cat"}


def test_an_image_past_pillows_limit_is_listed_like_any_other(monkeypatch):
    save(picture(), "d/cat/a.png")
    monkeypatch.setattr("PIL.Image.MAX_IMAGE_PIXELS", 10)
    assert read() == {"cat/a.png": "cat"}


def test_two_rows_for_one_image_are_joined():
    rows = "é.jpg,cat,,ann\ne\u0301.jpg,cat,test,bob\n"
    make("é.jpg", labels_csv="path,label,split,by\n" + rows)
    [row] = read_labels(Path("d/labels.csv")).rows.values()
    assert row == {"path": "é.jpg", "label": "cat", "split": "test", "by": "ann | bob"}


def test_rewriting_a_spreadsheet_loses_nothing():
    original = "\ufeffMy flowers;;;\r\nFile Name;Class;Note;Note\r\na.jpg;daisy;première;second\r\n".encode()
    make("a.jpg", labels_csv=original)
    for label in ("rose", "tulip"):
        with editing_labels(Path("d/labels.csv")) as table:
            table.update("a.jpg", label=label)
    assert Path("d/labels.csv").read_text("utf-8") == "\ufeffpath,label,Note,Note (2)\na.jpg,tulip,première,second\n"
    assert [backup.read_bytes() for backup in Path("d").glob("*.bak")] == [original]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"path": "a.png", "boxes": [[0.1, 0.2, 0.8, 0.4]]}', "in pixels"),
        (r'{"path": "images\a.png", "boxes": []}', "Invalid .escape"),
    ],
)
def test_boxes_that_cannot_be_meant_name_the_cause(line, message):
    make("a.png", boxes_jsonl=line)
    with pytest.raises(ImgmlError, match=message):
        read()
