"""Chromium, for the PDF, the tests and the benchmarks; and Firefox, for the tests.

``python -m book.browser`` installs Chromium if there is none. With ``--firefox`` it sees to both.
"""

import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, sync_playwright

SHELL = "chromium-headless-shell"  # with no window to draw, it opens a page for half the work
# Under each Debian package: the variable that chooses a browser, and the names to look for.
BROWSERS = {
    SHELL: ("CHROMIUM", [SHELL, "chromium", "google-chrome", "chromium-browser"]),
    "firefox-esr": ("FIREFOX", ["firefox-esr", "firefox"]),
}


def installed(package: str = SHELL) -> str | None:
    variable, names = BROWSERS[package]
    return os.environ.get(variable) or next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium() -> Iterator[Browser]:
    """The installed Chromium, or else Playwright's own."""
    with (
        sync_playwright() as driver,
        driver.chromium.launch(executable_path=installed()) as browser,
    ):
        yield browser


def is_root_on_debian() -> bool:
    """Not on Ubuntu, whose packages of both browsers are stubs that need snap."""
    linux = sys.platform == "linux"
    return linux and os.geteuid() == 0 and platform.freedesktop_os_release()["ID"] == "debian"


def install(packages: list[str]) -> None:
    missing = [package for package in packages if not installed(package)]
    if missing and is_root_on_debian():
        subprocess.run(["apt-get", "update"], check=True)
        command = ["apt-get", "install", "-y", "--no-install-recommends", "fonts-dejavu-core"]
        subprocess.run([*command, *missing], check=True)
    elif SHELL in missing:
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)


if __name__ == "__main__":
    install(list(BROWSERS) if "--firefox" in sys.argv else [SHELL])
