"""Real Chromium, for the tests of the two pages."""

import os
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

DESKTOP = {"viewport": {"width": 1100, "height": 720}}
PHONE = {"viewport": {"width": 390, "height": 760}, "is_mobile": True, "has_touch": True}
_FLAGS = "disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync"


def chromium_path():
    return os.environ.get("IMGML_CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")


@contextmanager
def chromium():
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    with sync_playwright() as playwright:
        flags = [f"--{flag}" for flag in _FLAGS.split()]
        yield playwright.chromium.launch(executable_path=chromium_path(), args=flags, chromium_sandbox=not is_root)


@contextmanager
def visiting(browser, address, **device):
    """A page at `address`. It is an error if a script fails, or if the page asks another server for anything."""
    problems, origin = [], address.partition("?")[0]
    with browser.new_context(**(DESKTOP | device)) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda request: request.url.startswith((origin, "data:")) or problems.append(request.url))
        page.goto(address)
        yield page
    assert not problems
