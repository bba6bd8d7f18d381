"""Both pages in real Chromium."""

import base64
import errno
import os
import re
from contextlib import contextmanager
from pathlib import Path

import pytest
from browsing import DESKTOP, PHONE, chromium, visiting
from helpers import COLOURS, banner, picture, save
from labelling import colour_embedder, flat_colours, labels, rows, write_rows  # noqa: F401
from PIL import Image
from playwright.sync_api import expect

import imgml
from imgml import wcag
from imgml.label import label
from imgml.serve import serve
from imgml.web.pages import STATIC

MARKUP = "<img src=x onerror=alert(1)><script>alert(1)"
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@contextmanager
def labelling(browser, device=DESKTOP, **settings):
    with label("d", **settings) as server, visiting(browser, server.address, **device) as page:
        page.wait_for_selector("#path:not(:empty)")
        yield page


def press(page, *keys):
    """Returns the path that was on show, once the page says that all is saved."""
    path = page.inner_text("#path")
    for key in keys:
        page.keyboard.press(key)
    expect(page.locator("#saved")).not_to_have_text(re.compile("Saving|Not saved"))
    return path


def natural_size(image):
    return image.evaluate("async (image) => (await image.decode(), [image.naturalWidth, image.naturalHeight])")


def fits_the_screen(page):
    return page.evaluate("() => document.documentElement.scrollWidth <= innerWidth")


def test_one_key_labels_skips_discards_and_undoes(browser):
    flat_colours(3)
    with labelling(browser, classes=["cat", "x", "2"]) as page:
        first, second, third = press(page, "1"), press(page, "x"), press(page, "2")
        skipped, discarded = press(page, "ArrowRight"), press(page, "Delete")
        assert {path: name for path, name in labels().items() if name} == {first: "cat", second: "x", third: "2"}
        assert discarded not in labels() and skipped in labels()
        expect(page.locator("#progress")).to_have_text("3 of 8 labelled, 1 discarded")
        press(page, "ArrowLeft", "ArrowLeft", "Control+z")
        expect(page.locator("#path")).to_have_text(third)
        assert len(labels()) == 9 and labels()[third] is None


def test_classes_are_searched_added_and_renamed_by_keyboard_and_markup_stays_text(browser):
    name = "a&amp;.png" if os.name == "nt" else f"{MARKUP}.png"
    save(picture(), f"d/{name}")
    flat_colours(1)
    with labelling(browser, classes=[f"kind {letter}" for letter in "abcdefghijkl"] + ["wombat"]) as page:
        assert press(page, *"wom", "Enter") == name
        page.keyboard.type(f"{MARKUP}</script>")
        second = press(page, "Enter")
        assert (labels()[name], labels()[second]) == ("wombat", f"{MARKUP}</script>")
        expect(page.locator("#classes .clipped").last).to_have_text(f"{MARKUP}</script>")
        page.get_by_label("Rename wombat").press("Enter")
        page.keyboard.type("koala")
        press(page, "Enter")
        assert labels()[name] == "koala" and page.locator("#classes :is(img, script)").count() == 0


def test_suggestion_on_show_follows_its_class_to_a_new_name(browser):
    save(picture(), "d/a.png")
    write_rows({"a.png": "cat,query"}, header="path,label,labelled_by")
    with labelling(browser) as page:
        page.get_by_label("Rename cat").click()
        press(page, *"lynx", "Enter")
        expect(page.locator("#suggestions .primary")).to_contain_text("lynx")
        press(page, "Enter")
    assert rows()["a.png"] == {"path": "a.png", "label": "lynx", "labelled_by": "person"}


def test_scraped_set_is_cleaned_in_the_grid_by_keyboard(browser):
    flat_colours(4)
    scraped = {path: path.split("-")[0] for path in labels()} | {"blue-0.png": "red"}
    write_rows({path: f"{name},query" for path, name in scraped.items()}, header="path,label,labelled_by")
    with labelling(browser) as page:
        expect(page.locator("#suggestions .primary")).to_contain_text("from the search")
        expect(page.locator("#assistant")).to_be_hidden()
        press(page, "]")
        expect(page.locator("#pile")).to_have_text("red: 5 of 5")
        paths = [natural_size(image) and image.get_attribute("alt") for image in page.locator(".tile img").all()]
        press(page, *["ArrowRight"] * (paths.index("blue-0.png") + 1), "Space", "Enter")
        expect(page.locator("#tiles")).to_contain_text("No more here")
        checked = {path for path, row in rows().items() if row["labelled_by"] == "person"}
        assert checked == {f"red-{number}.png" for number in range(4)} and labels()["blue-0.png"] is None
        press(page, "Control+z")
        expect(page.locator(".tile")).to_have_count(5)
        assert labels() == scraped


def test_text_is_typed_and_checked_and_a_tiny_digit_is_large_and_sharp(browser):
    for name in "ab":
        save(picture(size=(8, 9)), f"d/{name}.png")
    with labelling(browser, text=True, alphabet="0-9") as page:
        image = page.locator("#stage img")
        expect(image).to_have_css("image-rendering", "pixelated")
        assert natural_size(image) == [8, 9] and image.bounding_box()["height"] > 250
        press(page, *"7x", "Enter")
        expect(page.locator("#error")).to_have_text("“x” is not in the alphabet.")
        press(page, "Backspace", "Enter")
        press(page, *"007", "Enter")
        expect(page.locator("#stage")).to_have_text("Every image is labelled.")
    assert labels() == {"a.png": "7", "b.png": "007"}


def test_images_are_shown_upright_in_any_format_and_a_broken_one_says_why(browser):
    import pillow_heif

    (exif := Image.Exif())[0x0112] = 6
    save(picture(size=(96, 72)), "d/a.jpg", exif=exif)
    pillow_heif.from_pillow(picture(size=(80, 64))).save("d/b.heic")
    save(picture(size=(40, 30)).convert("CMYK"), "d/c.tiff")
    Path("d/d.jpg").write_text("<html>")
    with labelling(browser, text=True) as page:
        for size in ([72, 96], [80, 64], [40, 30]):
            assert natural_size(page.locator("#stage img")) == size
            press(page, "ArrowDown")
        expect(page.locator("#stage")).to_contain_text("an HTML page, not an image")


def test_failed_save_is_said_and_then_made_good(browser, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    flat_colours(1)
    with labelling(browser, classes=["a", "b"]) as page:
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", full)
            page.keyboard.type("ab")
            expect(page.locator("#error")).to_have_text(re.compile("2 changes are not saved.*No space left"))
            expect(page.locator("#saved")).to_have_text("Not saved")
            assert not Path("d/labels.csv").exists()
        expect(page.locator("#saved")).to_have_text("Saved")
        expect(page.locator("#error")).to_be_hidden()
    assert [row["label"] for row in rows().values()] == ["a", "b"]


def test_on_a_phone_a_suggestion_is_taken_and_the_audit_is_stepped_through(browser):
    flat_colours(8, labelled=8)
    save(picture("red", 99), "d/wrong.png")
    write_rows({path: name or "green" for path, name in labels().items()})
    save(picture("blue", 98), "d/new.png")
    with labelling(browser, PHONE) as page:
        expect(page.locator("#assistant")).to_be_hidden()
        page.locator("#suggestions .primary").tap()
        page.get_by_role("button", name="Audit").tap()
        expect(page.locator("#note")).to_contain_text("labelled 'green', but looks like 'red'")
        assert fits_the_screen(page) and page.locator("#add").bounding_box()["y"] < 720
        page.locator("#suggestions .primary").tap()
        expect(page.locator("#stage")).to_contain_text("That was the last")
        press(page)
    assert labels()["wrong.png"] == "red" and labels()["new.png"] in COLOURS


def test_phone_sends_its_photo_at_once_and_shows_the_top_answers(browser, model):
    (exif := Image.Exif())[0x0112] = 6
    with serve(model) as server, visiting(browser, server.address, **PHONE) as page:
        with page.expect_file_chooser() as chooser:
            page.get_by_text("Take a photo", exact=True).tap()
        chooser.value.set_files(save(picture("green", 3, (400, 300)), "photo.jpg", exif=exif))
        expect(page.locator("#answer")).to_have_text("green")
        assert sorted(page.locator("#details .clipped").all_inner_texts()) == ["blue", "red"]
        assert natural_size(page.locator("#picture")) == [300, 400] and fits_the_screen(page)
        page.set_input_files("#file", {"name": MARKUP, "mimeType": "image/png", "buffer": b"nothing"})
        expect(page.locator("#error")).to_have_text(f"{MARKUP}: not an image in a supported format")
        expect(page.locator("#result")).to_be_hidden()


def test_desktop_takes_a_dropped_or_pasted_image(browser, model):
    send = """([type, content]) => {
      const files = new DataTransfer();
      files.items.add(new File([Uint8Array.from(atob(content), (byte) => byte.charCodeAt(0))], "a.png"));
      const options = { bubbles: true, dataTransfer: files, clipboardData: files };
      document.body.dispatchEvent(new (type === "drop" ? DragEvent : ClipboardEvent)(type, options));
    }"""
    with serve(model) as server, visiting(browser, server.address) as page:
        for event, colour in (("drop", "red"), ("paste", "blue")):
            page.evaluate(send, [event, base64.b64encode(Path(save(picture(colour), "a.png")).read_bytes()).decode()])
            expect(page.locator("#answer")).to_have_text(colour)


def test_contrasts_box_is_drawn_over_its_text(browser):
    path = save(banner("#aaaaaa"), "banner.png")
    [region] = imgml.load("contrast").predict(path)[0]["regions"]
    with serve("contrast") as server, visiting(browser, server.address, **PHONE) as page:
        page.set_input_files("#file", path)
        expect(page.locator("#answer")).to_have_text("fail")
        expect(page.locator("#details")).to_contain_text(region["suggestion"])
        natural_size(page.locator("#picture"))
        frame, box = page.locator("#picture").bounding_box(), page.locator(".box.fails").bounding_box()
    left, top = box["x"] - frame["x"], box["y"] - frame["y"]
    drawn = [edge * 400 / frame["width"] for edge in (left, top, left + box["width"], top + box["height"])]
    assert drawn == pytest.approx(region["box"], abs=1)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_pages_pass_imgmls_own_contrast_audit(browser, model, scheme):
    flat_colours(6, labelled=3)
    with labelling(browser, DESKTOP | {"color_scheme": scheme}) as page:
        page.wait_for_selector("#suggestions .primary")
        press(page, "Enter")
        screens = [page.screenshot()]
        press(page, "]")
        page.locator(".tile").first.click()
        screens.append(page.screenshot())
    with serve(model) as server, visiting(browser, server.address, **PHONE, color_scheme=scheme) as page:
        screens.append(page.screenshot())
        page.set_input_files("#file", "d/red-0.png")
        expect(page.locator("#answer")).to_have_text("red")
        screens.append(page.screenshot())
    for row in imgml.load("contrast").predict(screens):
        assert [region for region in row["regions"] if not region["passes"]] == [] and row["label"] == "pass"


def test_every_text_colour_meets_aaa_on_every_surface():
    for block in re.findall(r":root \{(.*?)\}", (STATIC / "base.css").read_text(), re.DOTALL):
        colours = {name: wcag.parse_colour(value) for name, value in re.findall(r"--([\w-]+): (#\w+)", block)}
        inks, surfaces = ("text", "quiet", "accent", "good", "bad"), ("page", "card", "well", "tint")
        pairs = [("on-accent", "accent"), *((ink, surface) for ink in inks for surface in surfaces)]
        assert [pair for pair in pairs if wcag.ratio(*map(colours.get, pair)) < 7] == []


def test_readers_answer_is_filled_in_and_typing_replaces_it(browser):
    for name in "ab":
        save(banner(text="407", size=24, extent=(90, 70)).crop((14, 18, 72, 50)), f"d/{name}.png")
    [answer] = imgml.load("digits").predict("d/a.png")
    with labelling(browser, model="digits") as page:
        expect(page.locator("#text")).to_have_value(answer["label"])
        first = press(page, "Enter")
        expect(page.locator("#text")).to_have_value(answer["label"])
        second = press(page, *"12", "Enter")
    assert labels() == {first: answer["label"], second: "12"}
