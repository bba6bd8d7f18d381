import pytest
from hypothesis import given
from hypothesis import strategies as st

from imgml.scrape.pages import read_page
from imgml.scrape.robots import directives, opt_out

HERE = "http://example.org/dir/"


def page(html, headers=(), charset="utf-8"):
    return read_page(html if isinstance(html, bytes) else html.encode(), f"{HERE}page", charset, list(headers))


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ('<IMG SRC=" a b.jpg ">', ["a%20b.jpg"]),
        ('<img src="s.jpg" srcset="m.jpg 640w, l.jpg 1280w,s.jpg 320w">', ["l.jpg"]),
        ('<img src="s.jpg" width="300" srcset="l.jpg 2x, m.jpg 1.5x">', ["l.jpg"]),
        ('<img src="m.jpg" srcset="s.jpg 0.5x">', ["m.jpg"]),
        ('<img srcset="w_1,h_1/a.jpg 1w, w_9,h_9/a.jpg 9w">', ["w_9,h_9/a.jpg"]),
        ('<img srcset="s.jpg, l.jpg 2x">', ["l.jpg"]),
        ('<picture><source srcset="m.webp 800w"><source srcset="l.jpg 900w"><img src="s.jpg"></picture>', ["l.jpg"]),
        ('<picture><source type="image/jxl" srcset="a.jxl 9w"><img src="a.jpg"></picture>', ["a.jpg"]),
        ('<picture><source media="(max-width: 9px)" srcset="s.jpg"><img src="l.jpg"></picture>', ["l.jpg"]),
        (
            '<picture><source media="(min-width:9px)" srcset="m.jpg"><source media="(min-width:99px)" srcset="l.jpg">'
            '<img src="s.jpg"></picture>',
            ["l.jpg"],
        ),
        ('<img src="spinner.gif" data-src="a.jpg"><img src="data:,x" data-original="b.jpg">', ["a.jpg", "b.jpg"]),
        ('<img src="blur.jpg" data-srcset="s.jpg 1x, l.jpg 2x">', ["l.jpg"]),
        ('<noscript><img src="a.jpg"></noscript><!-- <img src="b.jpg"> -->', ["a.jpg"]),
        ('<meta property="og:image" content="a.jpg"><meta property="og:image:width" content="9">', ["a.jpg"]),
        ("""<p style="color: red; background: #fff url( 'a;(1).jpg' ), url(b.jpg)">""", ["a;(1).jpg", "b.jpg"]),
        ("<style>@font-face{src:url(a.woff)} .hero{background-image:url(a.jpg)}</style>", ["a.jpg"]),
        ('<p data-bg="a.jpg"><p data-bg="url(b.jpg)"><p data-bg="dark"><p data-bg="#fff">', ["a.jpg", "b.jpg"]),
        ('<base href="up/"><img src="a.jpg"><img src="//example.org/dir/b.jpg">', ["up/a.jpg", "b.jpg"]),
        ('<a href="l.JPG?v=1&amp;w=2"><img src="s.jpg"></a><a href="more">more</a>', ["l.JPG?v=1&w=2", "s.jpg"]),
        ('<img><img src=""><img src="#"><img src="javascript:void(0)">', []),
        pytest.param(
            "<div><b>x" * 2000 + '<img src="a.jpg"></b></div><img src="b.jpg">', ["a.jpg", "b.jpg"], id="unclosed"
        ),
    ],
)
def test_images_are_found_as_pages_write_them(html, expected):
    assert [url.removeprefix(HERE) for url in page(html).images] == expected


def test_alt_text_is_read_in_the_pages_encoding():
    html = '<meta charset="windows-1251"><a href="l.jpg"><img src="s.jpg" alt="киви"></a>'.encode("cp1251")
    assert list(page(html, charset=None).images.values()) == ["киви", "киви"]


def test_only_links_that_stay_on_the_site_and_may_be_followed_are_given():
    html = '<a href="//www.example.org/a"></a><a href="//example.com/b"></a><a rel="nofollow" href="c"></a>'
    assert page(html).links == ["http://www.example.org/a"]
    assert page(f'<meta name="robots" content="nofollow">{html}').links == []


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        *((word, word) for word in ("noai", "noimageai", "noindex", "noimageindex", "none")),
        ("NoAI, max-image-preview:large", "noai"),
        ("max-image-preview:large, noai", "noai"),
        ("max-image-preview: none", ""),
        ("googlebot: nofollow, noindex", ""),
        ("imgml: noindex", "noindex"),
        ("unavailable_after: 25 Jun 2030 15:00:00 GMT, noai", "noai"),
        ("index, follow", ""),
    ],
)
def test_opt_outs_are_read_from_headers_and_meta_tags(value, expected):
    assert opt_out(directives([value])) == page(f'<meta name="ROBOTS" content="{value}">').opt_out == expected


@given(st.lists(st.sampled_from([*"/:[]@%#?,. ()'\\\0é9wx", "http://", "xn--", "background:url("])).map("".join))
def test_no_attribute_breaks_the_reader(text):
    names = ("src", "srcset", "href", "style", "width", "media", "data-bg")
    attributes = " ".join(f'{name}="{text.replace(chr(34), "")}"' for name in names)
    html = "".join(f"<{tag} {attributes}>" for tag in ("base", "a", "img", "picture", "source"))
    assert "http://example.org/a.jpg" in page(f'<img src="http://example.org/a.jpg">{html}').images
