"""Sources, and the dataset that they give."""

import asyncio
import hashlib
import io
import re
import sys
from pathlib import Path

import pytest
from helpers import banner, colour_dataset, imgml
from PIL import Image
from sites import Answer, encoded, files, outcomes, photo, photos, redirect, rows, serve_folder, site  # noqa: F401

from imgml.data.dataset import read_dataset
from imgml.errors import ImgmlError
from imgml.scrape import ScrapeError, scrape
from imgml.scrape.sources import read_source

# ruff: noqa: F811


def test_the_command_makes_a_dataset_and_prints_what_it_skipped(site):
    page = site.gallery("/gallery", {**photos([1, 2]), "/pixel.gif": photo(0, (1, 1), "GIF")})
    result = imgml("scrape", f"kiwi={page}", "--out", "out", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert result.returncode == 0
    assert re.search(r"^kept +2$", result.stdout, re.M) and re.search(r"^too small +1 ", result.stdout, re.M)
    assert not re.search(r"\| +torch$", result.stderr, re.M)
    assert [(sample.label, sample.labelled_by) for sample in read_dataset("out")] == [("kiwi", "query")] * 2
    row = rows()["1.jpg"]
    assert (row["url"], row["page"], row["alt"]) == (f"{site.url}/1.jpg", page, "1")


def test_a_served_folder_comes_back_as_it_was():
    colour_dataset("photos", 3)
    with serve_folder("photos") as served:
        scrape([f"{colour}={served.url}/{colour}/" for colour in ("red", "green", "blue")], "out")
        assert scrape(served.url, "all", depth=1).kept == 9
    contents = [{(Path(s.path).read_bytes(), s.label) for s in read_dataset(data)} for data in ("photos", "out")]
    assert contents[0] == contents[1]


def test_it_works_inside_a_running_event_loop(site):
    async def cell():
        return scrape(site.gallery("/", photos([1, 2])), "out")

    assert asyncio.run(cell()).kept == 2


def test_files_are_the_bytes_sent_named_by_hash_and_real_format(site):
    webp = photo(1, kind="WEBP")
    names = ["/" + "x" * 300 + ".jpg", "/..%2F..%2Fescape.jpg", "/page.html"]
    sent = Answer(photo(3), headers={"Content-Type": "text/html", "Content-Disposition": 'inline; filename="../a.jpg"'})
    scrape(site.gallery("/", dict(zip(names, [webp, photo(2), sent], strict=True))), "out")
    contents = {"webp": [webp], "jpg": [photo(2), photo(3)]}
    expected = {f"{hashlib.sha256(data).hexdigest()[:20]}.{kind}": data for kind in contents for data in contents[kind]}
    assert {name: Path("out", name).read_bytes() for name in files()} == expected
    assert [path.name for path in Path().iterdir()] == ["out"]


def test_only_whole_images_of_a_useful_size_are_kept(site):
    answers = {
        "/banner.jpg": photo(1, (320, 50)),
        "/icon.png": photo(2, (48, 48), "PNG"),
        "/cut.jpg": photo(3, (400, 300))[:2000],
        "/empty.jpg": b"",
        "/error.jpg": '<html><img src="/logo.jpg">',
        "/logo.svg": b'<svg xmlns="http://www.w3.org/2000/svg" width="99" height="99"/>',
        "/gone.jpg": Answer(status=404),
        "/film.jpg": Answer(photo(4), headers={"Content-Type": "video/mp4"}),
    }
    scrape(site.gallery("/page", answers), "out")
    assert list(rows()) == ["banner.jpg"] and len(files()) == 1 and not site.asked("logo.jpg")
    assert outcomes() == {
        "page": "page read",
        "banner.jpg": "kept",
        "icon.png": "too small",
        "logo.svg": "SVG",
        "gone.jpg": "HTTP error",
        **dict.fromkeys(["cut.jpg", "empty.jpg", "error.jpg", "film.jpg"], "not an image"),
    }
    scrape(f"{site.url}/page", "out", min_size=32)
    assert set(rows()) == {"banner.jpg", "icon.png"}


@pytest.mark.parametrize("order", [1, -1])
def test_of_resized_copies_the_largest_stays(site, order):
    copies = {
        "/small.jpg": photo(1, (100, 75), quality=70),
        "/medium.png": photo(1, (200, 150), "PNG"),
        "/large.jpg": photo(1, (400, 300)),
    }
    scrape(
        site.gallery("/", dict(list(copies.items())[::order]) | {"/same.jpg": copies["/large.jpg"]}), "out", per_host=1
    )
    assert list(rows()) == ["large.jpg"] and [Path("out", name).read_bytes() for name in files()] == [
        copies["/large.jpg"]
    ]
    assert [outcomes()[name] for name in ("small.jpg", "medium.png", "same.jpg")] == ["duplicate"] * 3


def test_banners_that_differ_in_one_digit_are_not_copies(site):
    background = Image.open(io.BytesIO(photo(5, (1200, 300)))).convert("RGBA")
    banners = {
        f"/{n}.png": encoded(Image.alpha_composite(background, banner("white", None, f"Save {n}%", 24, (1200, 300))))
        for n in (20, 30)
    }
    assert scrape(site.gallery("/", banners), "out").kept == 2


def test_a_small_rough_copy_is_still_a_copy(site):
    original = banner("navy", "ivory", extent=(800, 400), size=40)
    rough = encoded(original.resize((200, 100)), "JPEG", quality=50)
    scrape(site.gallery("/", {"/rough.jpg": rough, "/original.png": encoded(original)}), "out")
    assert list(rows()) == ["original.png"]


def test_an_image_under_two_labels_is_left_for_a_person(site):
    cats = site.gallery("/cats", photos([1, 2, 3]))
    dogs = site.gallery("/dogs", {**photos([3, 4]), "/smaller.jpg": photo(2, (80, 60))})
    report = scrape([f"cat={cats}", f"dog={dogs}", f"{site.url}/1.jpg"], "out")
    assert {name: row["label"] for name, row in rows().items()} == {
        "1.jpg": "cat",
        "2.jpg": "",
        "3.jpg": "",
        "4.jpg": "dog",
    }
    assert rows()["3.jpg"]["found_under"] == "cat | dog" and report.under_two_labels == 2
    assert site.asked("3.jpg") == ["/3.jpg"]


def test_the_limit_counts_kept_images_of_each_source(site):
    poor = site.gallery("/poor", {"/a.jpg": b"", "/b.jpg": photo(1), **photos(range(1, 9))})
    rich = site.gallery("/rich", photos(range(10, 20)))
    report = scrape([poor, rich], "out", limit=3)
    assert [counts["kept"] for counts in report.by_source.values()] == [3, 3]
    assert len(site.asked(".jpg")) == 8 and outcomes()["19.jpg"] == "not needed"
    assert scrape([poor, rich], "out", limit=5).kept == len(files()) == 10


@pytest.mark.parametrize(("depth", "kept"), [(0, {"0.jpg"}), (1, {"0.jpg", "1.jpg"}), (5, {"0.jpg", "1.jpg", "2.jpg"})])
def test_depth_follows_links_on_the_same_site(site, depth, kept):
    with type(site)() as other:
        site["/away"] = redirect(other.gallery("/moved", photos([9])))
        for number in range(3):
            site.gallery(f"/p{number}", photos([number]))
            links = [f"p{(number + 1) % 3}#top", "away", other.gallery("/linked", photos([8])), "mailto:a@example.org"]
            site.answers[f"/p{number}"] += "".join(f'<a href="{link}">on</a>' for link in links)
        scrape(f"{site.url}/p0", "out", depth=depth)
    assert set(rows()) == kept and not other.asked("linked") and site.asked("p0") == ["/p0"]


def test_a_strangers_text_stays_text(site):
    site["/"] = f'<img src="1.jpg" alt="=cmd()\n&quot;<script>"><img src="2.jpg" alt="{"x" * 200_000}">'
    site.answers |= photos([1, 2])
    scrape(f"@home={site.url}", "out")
    assert (rows()["1.jpg"]["alt"], rows()["1.jpg"]["label"]) == ('=cmd() "<script>', "@home")
    for name in ("labels.csv", "scraped-urls.csv"):
        assert not re.search(r'(^|,)"?[=@]', Path("out", name).read_text(), re.M)


def test_finding_nothing_is_an_error_and_is_not_remembered(site):
    site["/"] = "<div id=app></div>"
    with pytest.raises(ScrapeError, match=r"no images found .*does not run its scripts"):
        scrape(site.url, "out")
    assert scrape(site.gallery("/", photos([1])), "out").kept == 1


@pytest.mark.parametrize(
    ("argument", "label", "target"),
    [
        ("kiwi=kiwi fruit", "kiwi", "kiwi fruit"),
        ("kiwi  fruit", "kiwi fruit", "kiwi fruit"),
        ("=kiwi", "", "kiwi"),
        ("007=e=mc2", "007", "e=mc2"),
        ("https://example.org/a?id=3", "", "https://example.org/a?id=3"),
        ("cat=HTTP://Example.org/a b?id=3#top", "cat", "http://example.org/a%20b?id=3"),
    ],
)
def test_a_label_is_what_stands_before_an_equals_sign_outside_a_url(argument, label, target):
    source = read_source(argument, 0)
    assert (source.label, source.words or source.finds[0].url) == (label, target)


@pytest.mark.parametrize(
    ("name", "text", "labels"),
    [
        ("a.txt", "# photos\n{0}\n\n{1}\n", ["", ""]),
        ("a.txt", "no={0}\r\n{1}\t007\r\n", ["no", "007"]),
        ("a.csv", '\ufeffClass;Image URL\r\nno;"{0}"\r\n;\r\n007;{1}\r\n', ["no", "007"]),
        ("a.txt", "{0}  # the best\n{1}\tno #2\n", ["", "no #2"]),
        ("a.csv", "sep=;\r\nurl;label\r\n{0};no\r\n{1};007\r\n", ["no", "007"]),
        ("a=b.csv", '"{0}",no\n007,"{1}"\n', ["no", "007"]),
        ("a.csv", 'path,label,url,discarded\na,no,"{0}",\nb,,"{1}",\nc,no,http://example.org/c,true\n', ["no", ""]),
        ("-", 'url,label\n"{0}",no\n"{1}",007\n', ["no", "007"]),
    ],
)
def test_lists_are_read_as_people_write_them(name, text, labels, monkeypatch):
    urls = ["http://example.org/w_1,h_2/a.jpg?x=1", "http://example.org/b.jpg"]
    data = text.format(*urls).encode()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    Path(name).write_bytes(data)
    assert [(find.url, find.label) for find in read_source(name, 0).finds] == list(zip(urls, labels, strict=True))


def test_a_list_may_hold_images_pages_and_mistakes(site):
    site["/photo"] = photo(1)
    lines = [
        f"{site.url}/photo",
        site.gallery("/page", photos([2])),
        "file:///a.png",
        "http://[oops",
        "http://a:99999/b",
    ]
    Path("urls.txt").write_text("\n".join(lines))
    report = scrape("cat=urls.txt", "out")
    assert report.outcomes == {"kept": 2, "page read": 1, "bad URL": 3}
    assert [row["label"] for row in rows().values()] == ["cat", "cat"]


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("urls.csv", "does not exist"),
        ("cat=./lists/cats", "does not exist"),
        ("example.org/gallery.html?id=1", "Write https://example.org/gallery.html"),
        ("example.org", "Write https://example.org"),
        ("ftp://example.org/a.png", "only http and https"),
        ("https://ann:secret@example.org/", r"'https://example.org/' holds a user name"),
        ("kiwi=", "is empty"),
    ],
)
def test_a_mistyped_source_is_not_searched_for(argument, message):
    with pytest.raises(ImgmlError, match=message):
        read_source(argument, 0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"licence": "cc-by"}, "only a search engine can filter"),
        ({"engine": "google"}, "no source is a search"),
        ({"contact": "ann@example.org"}, "no source is a search"),
        ({"limit": 0}, "--limit cannot be 0"),
        ({"max_seconds": float("nan")}, "--max-seconds cannot be nan"),
        ({"dept": 1}, "Did you mean 'depth'"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(site, options, message):
    with pytest.raises(ImgmlError, match=message):
        scrape(site.url, "out", **options)
    assert not site.requests and not Path("out").exists()
