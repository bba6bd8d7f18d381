"""The engines, with their real libraries, against local servers that answer in the services' shapes."""

import json
import logging
from urllib.parse import quote

import pytest
from helpers import imgml
from sites import Answer, Overlap, Site, outcomes, photo, photos, redirect, rows, site, waits  # noqa: F401

from imgml.errors import ImgmlError
from imgml.scrape import ScrapeError, scrape

# ruff: noqa: F811

pytestmark = pytest.mark.usefixtures("waits")


def as_json(value):
    return Answer(json.dumps(value).encode(), headers={"Content-Type": "application/json"})


def file_page(site, seed, **metadata):
    site[f"/thumb/{seed}.jpg"] = photo(seed)
    info = {
        "url": f"{site.url}/original/{seed}.jpg",
        "thumburl": f"{site.url}/thumb/{seed}.jpg",
        "descriptionurl": f"{site.url}/wiki/File:Kiwi_{seed}.jpg",
        "mime": "image/jpeg",
        "extmetadata": {name: {"value": value} for name, value in metadata.items()} or [],
    }
    return {"title": f"File:Kiwi {seed}.jpg", "index": seed, "imageinfo": [info]}


def results(*pages, offset=None):
    following = {"continue": {"gsroffset": offset, "continue": "gsroffset||"}} if offset else {}
    return as_json({"batchcomplete": True, **following, "query": {"pages": pages}})


def commons(site, *answers, words="kiwi=kiwi & fruit", **options):
    turns = iter(answers)
    site["/w/api.php"] = lambda request: next(turns)
    return scrape(words, "out", engine_url=f"{site.url}/w/api.php", **options)


def searches(site, path="/w/api.php"):
    return [request.query for request in site.requests if request.path == path]


def test_commons_is_paged_and_gives_credit(site):
    site["/robots.txt"] = b"User-agent: *\nDisallow: /w/\nDisallow: /thumb/3"
    credit = {"LicenseShortName": "CC BY 4.0", "LicenseUrl": "https://example.org/by", "Artist": "<a>Ann &amp; Bo</a>"}
    first = results(file_page(site, 1, **credit), {"title": "File:Lost.jpg"}, offset=50)
    commons(site, first, results(file_page(site, 2), file_page(site, 3)))
    row = rows()["1.jpg"]
    assert set(rows()) == {"1.jpg", "2.jpg"} and outcomes()["3.jpg"] == "robots.txt"
    assert (row["label"], row["query"], row["alt"]) == ("kiwi", "kiwi & fruit", "Kiwi 1")
    assert (row["licence"], row["licence_url"], row["author"]) == ("CC BY 4.0", "https://example.org/by", "Ann & Bo")
    one, two = searches(site)
    assert (one["gsrsearch"], one["maxlag"], one["iiurlwidth"]) == ("kiwi & fruit filetype:bitmap", "5", "500")
    assert two == one | {"gsroffset": "50", "continue": "gsroffset||"}


def test_a_search_goes_only_as_far_as_the_limit_and_resumes_there(site):
    commons(site, results(file_page(site, 2), file_page(site, 1), offset=50), limit=1)
    assert list(rows()) == ["1.jpg"]
    assert commons(site, results(file_page(site, 3), offset=10_000), limit=9).kept == 3
    assert [search.get("gsroffset") for search in searches(site)] == [None, "50"]


def test_without_a_contact_commons_is_asked_slowly_and_a_note_says_so(site, waits, caplog):
    with caplog.at_level(logging.INFO, "imgml"):
        commons(site, results(file_page(site, 1), offset=50), results(file_page(site, 2)))
    assert waits == [6] and "With no --contact, Commons allows 10" in caplog.text


def test_commons_gets_two_downloads_at_a_time(site):
    pages, counter = [file_page(site, seed) for seed in range(6)], Overlap(2)
    site.answers |= {f"/thumb/{seed}.jpg": counter.answer(photo(seed)) for seed in range(6)}
    assert commons(site, results(*pages)).kept == 6 and counter.most == 2


def test_the_contact_goes_to_commons_and_to_no_one_else(site, waits):
    with Site(photos([2])) as other:
        answers = results(file_page(site, 1), offset=50), results(file_page(site, 2))
        site["/thumb/2.jpg"] = redirect(f"{other.url}/2.jpg")
        words = ["kiwi", other.gallery("/", photos([3]))]
        assert commons(site, *answers, words=words, contact="ann@example.org").kept == 3
    assert waits == [0.3]
    assert site.requests[0].headers["User-Agent"].endswith(" (ann@example.org)")
    assert not any("ann@" in str(request.headers) for request in other.requests)


@pytest.mark.parametrize("busy", [as_json({"error": {"code": "maxlag"}}), Answer("<h1>Too many requests</h1>", 429)])
def test_a_busy_commons_is_asked_again_after_five_seconds(site, waits, busy):
    assert commons(site, busy, results(file_page(site, 1)), contact="ann@example.org").kept == 1
    assert sum(waits) == 5


@pytest.mark.parametrize(("licence", "count"), [("public-domain", 2), ("cc-by", 3), ("cc-by-sa", 4)])
def test_a_licence_admits_itself_and_freer_ones(site, licence, count):
    names = ["Public domain", "CC0", "CC BY 2.0 de", "CC BY-SA 4.0", "CC BY-NC 2.0", "CC BY-SA-NC", "GFDL", ""]
    pages = [file_page(site, seed, LicenseShortName=name) for seed, name in enumerate(names)]
    commons(site, results(*pages), licence=licence)
    assert {row["licence"] for row in rows().values()} == set(names[:count]) and len(site.asked("thumb")) == count


def test_a_plain_mediawiki_is_asked_again_without_the_keyword(site):
    document = file_page(site, 2)
    document["imageinfo"][0]["mime"] = "application/pdf"
    assert commons(site, as_json({"batchcomplete": True}), results(file_page(site, 1), document)).kept == 1
    assert searches(site)[1]["gsrsearch"] == "kiwi & fruit"


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (as_json({"batchcomplete": True}), "commons found nothing for 'kiwi & fruit'"),
        (as_json({"error": {"code": "readapidenied", "info": "Log in."}}), "failed: readapidenied: Log in"),
        (as_json({"query": {"pages": [7]}}), "did not answer as a MediaWiki"),
        ("<html>Welcome", "did not answer as a MediaWiki"),
        (Answer(status=403), "was blocked: HTTP 403"),
    ],
)
def test_a_commons_search_that_gives_nothing_is_an_error(site, answer, message):
    with pytest.raises(ScrapeError, match=message):
        commons(site, answer, answer)


def google_page(*links):
    found = '<div class="ezO2md"><a href="{}"><span class="CVA68e">Kiwi</span></a><span class="FrIlee">A</span></div>'
    hrefs = [f"/url?q={quote(link)}&amp;sa=U" for link in links]
    return '<div class="ezO2md">No link</div>' + "".join(map(found.format, ["/search?q=more", *hrefs]))


def test_google_finds_pages_whose_images_are_taken(site):
    pages = [site.gallery(f"/p{seed}", photos([seed])) for seed in (1, 2)]
    site["/search"] = lambda request: google_page(pages[request.query["start"] != "0"])
    scrape("kiwi=kiwi fruit", "out", engine="google", engine_url=f"{site.url}/search")
    assert {(row["label"], row["query"], row["page"]) for row in rows().values()} == {
        ("kiwi", "kiwi fruit", page) for page in pages
    }
    assert [(search["start"], search["safe"]) for search in searches(site, "/search")] == [
        (start, "active") for start in ("0", "10", "20")
    ]


def test_a_blocked_search_fails_the_command_and_names_the_other_engines(site):
    site["/search"] = "<noscript>Turn on JavaScript to keep searching</noscript>"
    sources = ["kiwi", site.gallery("/", photos([1]))]
    result = imgml("scrape", *sources, "--out", "out", "--engine", "google", "--engine-url", f"{site.url}/search")
    assert result.returncode == 2 and list(rows()) == ["1.jpg"]
    assert "when it blocks a search. Try --engine commons or --engine duckduckgo." in result.stderr


def duckduckgo(site, answer, **options):
    site["/"], site["/i.js"] = '<script>vqd="4-123"</script>', answer
    return scrape("kiwi", "out", engine="duckduckgo", engine_url=site.url, **options)


def test_duckduckgo_is_paged_until_nothing_is_new(site):
    site.answers |= {"/a%20b%23.jpg": photo(1), "/page": "<p>Kiwis", **photos([2, 3])}
    site["/closed"] = '<meta name="robots" content="noai">'
    pages = [[("a%20b%23.jpg", "page")], [("2.jpg", "page"), ("3.jpg", "closed")]]

    def answer(request):
        found = pages["s" in request.query]
        return as_json(
            {"results": [{"image": f"{site.url}/{a}", "url": f"{site.url}/{b}", "title": "Kiwi"} for a, b in found]}
        )

    duckduckgo(site, answer, licence="public-domain")
    assert set(rows()) == {"a%20b%23.jpg", "2.jpg"} and outcomes()["3.jpg"] == "opted out"
    assert (rows()["2.jpg"]["page"], rows()["2.jpg"]["alt"]) == (f"{site.url}/page", "Kiwi")
    asked = searches(site, "/i.js")
    assert [search.get("s") for search in asked] == [None, "100", "200"]
    assert all(search["p"] == "1" and "license:Public" in search["f"] for search in asked)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (as_json({"results": []}), "found nothing for 'kiwi'. It answers the same way when it blocks"),
        (Answer(status=202), "was blocked: HTTP 202"),
        (Answer(status=403), "was blocked: HTTP 403"),
    ],
)
def test_a_blocked_duckduckgo_is_an_error(site, answer, message):
    with pytest.raises(ScrapeError, match=message):
        duckduckgo(site, answer)


def test_an_http_error_from_google_is_retried_and_then_reported(site):
    site["/search"] = Answer("Unusual traffic", 429)
    with pytest.raises(ScrapeError, match="on google was blocked: HTTP 429"):
        scrape("kiwi", "out", engine="google", engine_url=f"{site.url}/search", retries=1)
    assert site.asked() == ["/search"] * 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"engine": "google", "licence": "cc-by"}, "google cannot filter by the licence 'cc-by'"),
        ({"engine": "duckduckgo", "licence": "cc-by"}, "It knows 'public-domain', 'cc-by-sa'"),
        ({"engine": "duckduckgo", "contact": "ann@example.org"}, "goes only to Wikimedia Commons"),
        ({"licence": "cc_by"}, "Did you mean 'cc-by'"),
        ({"engine": "gogle"}, "Did you mean 'google'"),
        ({"depth": 1}, "commons finds images, not pages"),
        ({"contact": "ann\r\nCookie: 1"}, "cannot go in a header"),
    ],
)
def test_what_an_engine_cannot_do_is_refused(site, options, message):
    with pytest.raises(ImgmlError, match=message):
        scrape("kiwi", "out", engine_url=site.url, **options)
    assert not site.requests
