"""The real configuration and extension, on a book of two short pages."""

import re
import shutil
from zipfile import ZipFile

import nbformat
import pytest
from bs4 import BeautifulSoup

import helpers
from tests.support import NO_ADDRESSES, build, small_book, specimen

PAGE = """---
jupytext: {{text_representation: {{extension: .md, format_name: myst}}}}
kernelspec: {{display_name: Python 3, language: python, name: python3}}
---

({name})=
# Page {name}, 100% A & B

```{{code-cell}} ipython3
from helpers import check, formula, montecarlo
check.exact("Twice three is what " + "we expect", formula.twice(3), {expected})
```

The seed is {{eval}}`montecarlo.book_seed()`. {extra}

```shell
pip install "git+<repository>"
```
"""


def source(name, expected=6, extra="See {ref}`the other <one>`."):
    return PAGE.format(name=name, expected=expected, extra=extra)


def write_page(book, name, **changes):
    (book / f"notebooks/{name}.md").write_text(source(name, **changes))


def executed(result):
    assert result.returncode == 0, result.stdout
    return re.findall(r"notebooks/(\w+)\.md: Executed notebook", result.stdout)


def read(book, name):
    return BeautifulSoup((book / f"_build/html/notebooks/{name}.html").read_bytes(), "html.parser")


@pytest.fixture(scope="module")
def first_build(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small") / "book"
    small_book(folder, {name: source(name) for name in ("one", "two")})
    (folder / "helpers/formula.py").write_text("def twice(x): return 2 * x\n")
    assert executed(build(folder, "-W", **NO_ADDRESSES)) == ["one", "two"]
    return folder, shutil.copytree(folder, folder.with_name("saved"))


@pytest.fixture
def book(first_build):
    """The book just after its first build. Sphinx would start afresh in any other folder."""
    folder, saved = first_build
    shutil.rmtree(folder)
    return shutil.copytree(saved, folder)


def test_a_failed_check_stops_this_build_and_the_next(book):
    write_page(book, "two", expected=71)
    for _ in range(2):
        result = build(book)
        assert result.returncode != 0
        assert "notebooks/two.md" in result.stdout
        assert re.search(r"what we expect\s+found:\s+6\s+expected: 71", result.stdout)


def test_a_broken_formula_stops_an_incremental_build(book):
    (book / "helpers/formula.py").write_text("def twice(x): return x * x * x\n")
    for _ in range(2):
        result = build(book)
        assert result.returncode != 0
        assert re.search(r"found:\s+27\s+expected: 6", result.stdout)


def test_only_what_changed_runs_again(book):
    assert executed(build(book, "-W", **NO_ADDRESSES)) == []
    write_page(book, "two", extra="One more sentence.")
    assert executed(build(book, "-W", **NO_ADDRESSES)) == ["two"]
    assert executed(build(book, "-W", BOOK_SEED="6")) == ["one", "two"]
    assert "The seed is 6." in read(book, "one").get_text()


def test_a_warning_is_not_forgotten_by_the_next_build(book):
    write_page(book, "two", extra="{eval}`no_such_name`")
    for _ in range(2):
        result = build(book, "-W", "--keep-going")
        assert result.returncode != 0
        assert "no_such_name" in result.stdout


def test_a_link_to_a_figures_state_names_values_and_a_stale_one_warns(book):
    (book / "notebooks/one.md").write_text(specimen("moving"))
    links = ["fig-line u=3.0", "fig-line u=21", "fig-line w=3", "fig-gone u=3"]
    write_page(book, "two", extra=" ".join(f"{{state}}`go <{link}>`" for link in links))
    result = build(book, "-W", "--keep-going")
    assert result.returncode != 0
    for cause in ("has no setting 21", "and not {'w'}", "no live figure fig-gone"):
        assert cause in result.stdout
    first = read(book, "two").find("a", string="go")
    assert first["href"] == "one.html?figure=fig-line&u=3#fig-line"


def test_links_follow_the_addresses_that_the_build_is_given(book):
    page, download = read(book, "two"), book / "_build/html/notebooks/two.ipynb"
    assert "# In a clone of the book:\npip install .\n" in page.get_text()
    assert "[the other](one.ipynb#cell-id=one)" in download.read_text("utf-8")
    assert not [a["href"] for a in page.select("a[href]") if "://" in a["href"]]
    assert "url" not in page.select_one(".cite").get_text()

    given = {
        "BOOK_REPOSITORY": "https://github.com/owner/name",
        "BOOK_REF": "release/1",
        "BOOK_URL": "https://example.org/book",
    }
    assert executed(build(book, "-W", **given)) == []
    page, link = read(book, "two"), "https://example.org/book/notebooks/two.html"
    assert page.find("a", string="Run in Binder")["href"] == (
        "https://mybinder.org/v2/gh/owner/name/release%2F1?urlpath=lab%2Ftree%2Flab%2Ftwo.ipynb"
    )
    assert 'pip install "git+https://github.com/owner/name@release/1"' in page.get_text()
    assert f"version {helpers.__version__}. {link}" in page.select_one(".cite").get_text()
    assert "owner/name@release/1" in nbformat.read(download, 4).cells[0].source
    assert "[the other](https://example.org/book/notebooks/one.html#one)" in download.read_text(
        "utf-8"
    )
    with ZipFile(book / "_build/html/notebooks.zip") as linked:
        assert b"[the other](one.ipynb#cell-id=one)" in linked.read("two.ipynb")


def test_a_malformed_address_is_refused(book):
    result = build(book, BOOK_REPOSITORY='owner/name"><b>')
    assert result.returncode != 0
    assert "BOOK_REPOSITORY must look like" in result.stdout
