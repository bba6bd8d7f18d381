"""robots.txt, limits, retries, proxies and private addresses."""

import email.utils
import gzip
import itertools
import time
from pathlib import Path

import httpx
import pytest
from sites import Answer, Overlap, Site, outcomes, photo, photos, redirect, rows, site, waits  # noqa: F401

import imgml
from imgml.errors import ImgmlError
from imgml.scrape import ScrapeError, scrape
from imgml.scrape.network import Network, is_public

# ruff: noqa: F811


def in_turn(*answers):
    """Each answer once, and the last one from then on."""
    turns = itertools.chain(answers, itertools.repeat(answers[-1]))
    return lambda request: next(turns)


def test_robots_txt_is_followed_with_wildcards_longest_match_and_redirects(site):
    rules = "User-agent: imgml\nDisallow: /*3.jpg$\nDisallow: /own\nAllow: /own/2\n\nUser-agent: *\nDisallow: /"
    site["/robots.txt"], site["/rules"] = redirect("/rules"), rules.encode("utf-8-sig")
    images = {**photos([1, 2], "/own"), **photos([3, 4]), "/moved.jpg": redirect("/own/1.jpg")}
    scrape(site.gallery("/", images), "out")
    assert set(rows()) == {"2.jpg", "4.jpg"} and not site.asked("1.jpg") and not site.asked("3.jpg")
    assert outcomes()["moved.jpg"] == "robots.txt" and len(site.asked("robots")) == 1
    assert {request.headers["User-Agent"] for request in site.requests} == {f"imgml/{imgml.__version__}"}


def test_the_first_500_kib_of_an_endless_robots_txt_count(site):
    start = b"User-agent: *\n" + b"# " + b"x" * 500 * 1024 + b"\nDisallow: /1\n"
    site["/robots.txt"] = Answer(itertools.chain([start], itertools.repeat(b"#" * 9999)))
    scrape(site.gallery("/", photos([1, 2])), "out")
    assert list(rows()) == ["2.jpg"]


def test_a_robots_txt_of_5xx_disallows_everything_and_4xx_nothing(site):
    site["/robots.txt"], page = Answer(status=500), site.gallery("/", photos([1]))
    with pytest.raises(ScrapeError, match=r"robots\.txt gave HTTP 500"):
        scrape(page, "out")
    assert set(site.asked()) == {"/robots.txt"}
    site["/robots.txt"] = Answer(status=403)
    assert scrape(page, "out").kept == 1


def test_opt_outs_of_images_and_of_pages_are_honoured(site):
    header = {"X-Robots-Tag": "noai, max-image-preview:large"}
    pages = [site.gallery(f"/p{seed}", photos([seed])) for seed in range(4)]
    site["/0.jpg"], site["/p1"] = Answer(photo(0), headers=header), Answer(site.answers["/p1"], headers=header)
    site.answers["/p2"] += '<meta name="robots" content="noimageindex">'
    scrape(pages, "out")
    assert [outcomes()[f"{seed}.jpg"] for seed in range(4)] == ["opted out"] * 3 + ["kept"]
    assert sorted(site.asked(".jpg")) == ["/0.jpg", "/3.jpg"]


def test_a_host_gets_no_more_requests_at_a_time_than_allowed(site):
    counter = Overlap(2)
    images = [{path: counter.answer(data) for path, data in photos(range(n, n + 4)).items()} for n in (0, 4)]
    assert scrape([site.gallery("/a", images[0]), site.gallery("/b", images[1])], "out", per_host=2).kept == 8
    assert counter.most == 2


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_waited_for(site, waits, as_date):
    header = email.utils.formatdate(time.time() + 100, usegmt=True) if as_date else "100"
    busy = Answer("Slow down", 429, {"Retry-After": header})
    assert scrape(site.gallery("/", {"/1.jpg": in_turn(busy, photo(1))}), "out").kept == 1
    assert 50 < sum(waits) <= 100


def test_crawl_delay_and_delay_space_out_requests(site, waits):
    page = site.gallery("/", photos([1, 2]))
    scrape(page, "by-option", delay=2)
    assert waits == [2, 2, 2]
    site["/robots.txt"] = b"User-agent: *\nCrawl-delay: 7"
    scrape(page, "by-robots", delay=2)
    assert waits[3:] == [7, 7, 7]


def test_a_host_that_asks_for_an_hours_pause_is_left_for_a_later_run(site):
    page = site.gallery("/", photos([1, 2, 3]))
    site["/2.jpg"] = in_turn(Answer(status=429, headers={"Retry-After": "3600"}), photo(2))
    assert scrape(page, "out", per_host=1).outcomes["rate limited"] == 2
    assert site.asked(".jpg") == ["/1.jpg", "/2.jpg"]
    assert scrape(page, "out").kept == 3


def test_passing_failures_are_retried_and_lasting_ones_are_not(site, waits):
    cut_off = Answer(iter([photo(2)[:99]]), headers={"Content-Length": len(photo(2))})
    images = {
        "/flaky.jpg": in_turn(Answer(status=503), Answer(status=429), photo(1)),
        "/cut.jpg": in_turn(cut_off, photo(2)),
        "/down.jpg": Answer(status=500),
        "/gone.jpg": Answer(status=410),
    }
    scrape(site.gallery("/", images), "out", retries=2)
    assert set(rows()) == {"flaky.jpg", "cut.jpg"} and outcomes()["down.jpg"] == "server error"
    assert (len(site.asked("down")), len(site.asked("gone"))) == (3, 1)


def test_endless_huge_and_looping_replies_are_capped_and_recorded(site):
    packed = {"Content-Encoding": "gzip"}
    images = {
        "/endless.jpg": Answer(itertools.repeat(b"x" * 65536)),
        "/declared.jpg": Answer(iter([]), headers={"Content-Length": 10**12}),
        "/bomb.jpg": Answer(gzip.compress(bytes(3_000_000)), headers=packed),
        "/long-page": "x" * 600_000,
        "/wide.png": photo(2, (1100, 1000)),
        "/loop.jpg": redirect("/loop.jpg"),
        "/local.jpg": redirect("file:///a.png"),
        "/packed.jpg": Answer(gzip.compress(photo(1)), headers=packed),
    }
    scrape(site.gallery("/", images), "out", max_megabytes=1, max_page_megabytes=0.5, max_megapixels=1)
    details = outcomes(column="detail")
    assert list(rows()) == ["packed.jpg"]
    for name in ("endless.jpg", "declared.jpg", "bomb.jpg"):
        assert details[name] == "over the limit of 1 MB; --max-megabytes raises it"
    assert "--max-page-megabytes" in details["long-page"] and "--max-megapixels" in details["wide.png"]
    assert (outcomes()["loop.jpg"], outcomes()["local.jpg"]) == ("redirect loop", "bad URL")


def test_a_reply_that_drips_for_ever_is_given_up(site):
    site["/slow.jpg"] = Answer(time.sleep(0.02) or b"x" for _ in itertools.count())
    with pytest.raises(ScrapeError, match=r"limit of 0\.3 s; --max-seconds raises it"):
        scrape(f"{site.url}/slow.jpg", "out", max_seconds=0.3)


def test_the_proxy_variables_are_used(site, monkeypatch):
    site["/1.jpg"] = photo(1)
    with Site({f"{site.url}/1.jpg": photo(2)}) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "example.org")
        assert scrape(f"{site.url}/1.jpg", "proxied").kept == 1 and not site.requests
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        assert scrape(f"{site.url}/1.jpg", "direct").kept == 1 and len(proxy.requests) == 2


def test_a_bad_proxy_is_an_error_that_hides_its_password(site, monkeypatch):
    monkeypatch.setenv("http_proxy", "gopher://ann:secret@127.0.0.1")
    monkeypatch.setenv("no_proxy", "example.org")
    with pytest.raises(ImgmlError, match="is no proxy") as error:
        scrape(site.url, "out")
    assert "secret" not in str(error.value)


PUBLIC, PRIVATE = "93.184.216.34", "10.0.0.5"


class FakeNetwork(Network):
    """Opens no socket. `answers` are by host and path."""

    def __init__(self, names, answers):
        self.names, self.answers, self.requests = {"shop.example": [PUBLIC], **names}, answers, []

    async def resolve(self, host):
        if host not in self.names:
            raise OSError("unknown name")
        return self.names[host]() if callable(self.names[host]) else self.names[host]

    def transport(self, proxy):
        return httpx.MockTransport(self._answer)

    def _answer(self, request):
        self.requests.append(request)
        answer = self.answers.get(request.headers["Host"] + request.url.path, Answer(status=404))
        answer = answer if isinstance(answer, Answer) else Answer(answer)
        return httpx.Response(answer.status, headers=answer.headers, stream=httpx.ByteStream(answer.body))

    @property
    def reached(self):
        return {request.url.host for request in self.requests}


def shop(*images):
    tags = "".join(f'<img src="{image}">' for image in ("/1.jpg", *images))
    return {"shop.example/": f"<html>{tags}".encode(), "shop.example/1.jpg": photo(1)}


@pytest.mark.usefixtures("site")
def test_a_public_page_cannot_lead_to_a_private_address_by_link_redirect_or_dns():
    names = {"inside.example": [PRIVATE], "both.example": [PUBLIC, "::1"], "2130706433": ["127.0.0.1"]}
    hosts = [PRIVATE, "127.0.0.1:8080", "[::1]", "[::ffff:10.0.0.5]", *names]
    answers = shop(*(f"http://{host}/a.jpg" for host in hosts), "/hop.jpg", "http://rules.example/b.jpg")
    answers |= dict.fromkeys(["shop.example/hop.jpg", "rules.example/robots.txt"], redirect(f"http://{PRIVATE}/"))
    network = FakeNetwork(names | {"rules.example": [PUBLIC]}, answers)
    report = scrape("https://shop.example", "out", network=network)
    assert report.outcomes == {"page read": 1, "kept": 1, "private address": len(hosts) + 2}
    assert network.reached == {PUBLIC}


@pytest.mark.usefixtures("site")
def test_the_address_that_was_checked_is_the_one_connected_to():
    changing = iter([[PUBLIC], [PRIVATE], [PRIVATE]])
    network = FakeNetwork({"cdn.example": changing.__next__}, shop("https://cdn.example/2.jpg"))
    network.answers["cdn.example/2.jpg"] = photo(2)
    assert scrape("https://shop.example", "out", network=network).kept == 2
    assert network.reached == {PUBLIC}
    assert all(request.extensions["sni_hostname"] == request.headers["Host"] for request in network.requests)


@pytest.mark.usefixtures("site")
@pytest.mark.parametrize("way", ["option", "list"])
def test_a_host_that_the_user_named_may_be_private(way):
    answers = shop("http://nas.example/2.jpg", "http://other.example/3.jpg") | {"nas.example/2.jpg": photo(2)}
    network = FakeNetwork({"nas.example": [PRIVATE], "other.example": [PRIVATE]}, answers)
    Path("urls.txt").write_text("http://shop.example\n" + ("http://NAS.example/" if way == "list" else ""))
    scrape("urls.txt", "out", network=network, allow_host=["nas.example"] if way == "option" else [])
    assert (outcomes()["2.jpg"], outcomes()["3.jpg"]) == ("kept", "private address")


@pytest.mark.usefixtures("site")
def test_behind_a_proxy_with_no_resolver_names_are_judged(monkeypatch):
    monkeypatch.setenv("http_proxy", "http://proxy.example:3128")
    monkeypatch.setenv("no_proxy", "none.example")
    images = [f"http://{host}/2.jpg" for host in ("cdn.example", "intranet", "db.internal", PRIVATE, "0x7f.1")]
    network = FakeNetwork({}, shop(*images) | {"cdn.example/2.jpg": photo(2)})
    assert scrape("http://shop.example", "out", network=network).kept == 2
    assert network.reached == {"shop.example", "cdn.example"}


@pytest.mark.usefixtures("site")
def test_a_second_address_is_tried_when_the_first_is_dead():
    class HalfDead(FakeNetwork):
        def _answer(self, request):
            if request.url.host == PUBLIC:
                raise httpx.ConnectError("refused")
            return super()._answer(request)

    network = HalfDead({"shop.example": [PUBLIC, "93.184.216.35"]}, shop())
    assert scrape("http://shop.example", "out", network=network).kept == 1


@pytest.mark.usefixtures("site")
def test_connections_to_finished_hosts_are_closed_along_the_way():
    class Counting(FakeNetwork):
        pools, most = 0, 0

        def transport(self, proxy):
            async def close():
                self.pools -= 1

            self.pools += 1
            self.most = max(self.most, self.pools)
            transport = super().transport(proxy)
            transport.aclose = close
            return transport

    names = {f"host{number}.example": [PUBLIC] for number in range(200)}
    network = Counting(names, shop(*(f"http://{name}/a.jpg" for name in names)))
    scrape("http://shop.example", "out", network=network)
    assert network.most <= 100 and network.pools == 0


def test_only_addresses_of_the_open_internet_are_public():
    private = "0.0.0.0 100.64.0.1 169.254.0.1 172.16.0.1 192.168.1.1 224.0.0.1 :: fd00::1 fe80::1 fec0::1"
    disguised = "::ffff:127.0.0.1 ::10.0.0.5 64:ff9b::10.0.0.5 2002:a00:5::"
    assert not any(map(is_public, f"{private} {disguised}".split()))
    assert all(map(is_public, [PUBLIC, "2606:2800:220:1::1", f"64:ff9b::{PUBLIC}"]))
