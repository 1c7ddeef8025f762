"""The generated notebooks: what they hold, and that they run far from the checkout."""

import json
import re
import shutil
import subprocess
import sys
import tomllib
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZipFile

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbformat import v4

import helpers
from book import NOTEBOOK_SET, ROOT
from book.cells import CELL
from book.extension.install import install_cell
from book.extension.ipynb import Cell, to_notebook
from tests.support import GIT, NOTEBOOKS, PAGES, commit_all, copy_project, new_environment

REPOSITORY = "https://github.com/owner/name"
COLAB = ["ipykernel==6.17.1", "ipywidgets==7.7.1", "ipython==7.34.0", "notebook==6.5.7"]
REQUIRED = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
FLOORS = [requirement.replace(">=", "==") + ".*" for requirement in REQUIRED]


def sources(notebook, kind):
    return [cell.source for cell in notebook.cells if cell.cell_type == kind]


@contextmanager
def kernel(environment, folder):
    """Yields a function that runs a notebook there, with no names left from the last one."""
    client = NotebookClient(v4.new_notebook(), resources={"metadata": {"path": folder}})
    client.create_kernel_manager().kernel_spec.argv[0] = shutil.which(
        "python", path=environment["PATH"]
    )

    def run(notebook):
        client.nb = v4.new_notebook(cells=[v4.new_code_cell("%reset -f"), *notebook.cells])
        client.reset_execution_trackers()
        cells = [client.execute_cell(cell, i) for i, cell in enumerate(client.nb.cells)]
        return [output for cell in cells for output in cell.get("outputs", [])]

    with client.setup_kernel(env={**environment, "OPENBLAS_NUM_THREADS": "1"}):
        yield run


def first_cell(**addresses):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in addresses.items():
            patch.setenv(name, value)
        where = Cell("helpers.__file__", is_code=True, id="where")
        return to_notebook([install_cell(), where], without=set())


@pytest.fixture(scope="module")
def run_on_oldest(tmp_path_factory):
    """Colab's kernel and widgets, and the oldest libraries that the package accepts.

    The package gets there as it does in Colab, through a download's first cell. Git is told that
    the repository's address means a folder here, which is gone before any page runs.
    """
    folder = tmp_path_factory.mktemp("oldest")
    environment = new_environment(folder / "env", *COLAB, *FLOORS)
    source = commit_all(copy_project(folder / "source"))
    subprocess.run([*GIT, "tag", "release"], cwd=source, check=True)
    (source / "helpers/__init__.py").write_text("raise ImportError('not the tagged version')")
    commit_all(source)
    environment |= {
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": f"url.{source.as_uri()}.insteadOf",
        "GIT_CONFIG_VALUE_0": REPOSITORY,
    }

    def packages():
        listing = subprocess.check_output([folder / "env/bin/pip", "list", "--format=freeze"])
        return set(listing.decode().split())

    before = packages()
    with kernel(environment, folder) as run:
        with pytest.raises(CellExecutionError, match=r"First run `pip install \.` in a clone"):
            run(first_cell(BOOK_REPOSITORY=""))
        outputs = run(first_cell(BOOK_REPOSITORY=REPOSITORY, BOOK_REF="release"))
    assert str(folder / "env") in outputs[-1].data["text/plain"]
    assert packages() == before | {f"neyman-scott=={helpers.__version__}"}
    shutil.rmtree(source)
    with kernel(environment, folder) as run:
        yield run


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_a_download_runs_on_the_oldest_libraries(site, run_on_oldest, name):
    outputs = run_on_oldest(nbformat.read(site / f"{name}.ipynb", 4))
    assert not [output.text for output in outputs if output.get("name") == "stderr"]
    shown = [output.data for output in outputs if "data" in output]
    assert any("✓" in data.get("text/markdown", "") for data in shown)
    # Colab and VS Code typeset Markdown only.
    assert not [data for data in shown if "\\(" in data.get("text/html", "")]


def test_a_download_notices_another_version(run_on_oldest, monkeypatch):
    monkeypatch.setattr(helpers, "__version__", "0.1")
    outputs = run_on_oldest(first_cell(BOOK_REPOSITORY=""))
    assert "was written for version 0.1, not" in outputs[0].text


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_a_download_has_the_cells_and_numbers_of_its_page(site, name):
    notebook = nbformat.read(site / f"{name}.ipynb", 4)
    nbformat.validate(notebook)
    written = CELL.findall((ROOT / f"{name}.md").read_text("utf-8"))
    _, *code = (cell for cell in notebook.cells if cell.cell_type == "code")
    assert [(cell.source, "jupyter" in cell.metadata) for cell in code] == [
        (source.strip(), "hide-input" in opening) for opening, source in written
    ]
    text = "\n".join(sources(notebook, "markdown"))
    assert not re.search(r"\{(eval|ref|eq|cite\S*|prf\S*|exercise)\}|:::|\\\(|<math|\(page:", text)
    for source in sources(notebook, "markdown"):
        assert source.count("<details>") == source.count("</details>")

    page = BeautifulSoup((site / f"{name}.html").read_bytes(), "html.parser").article
    numbers = [re.search(r"\d+", number.get_text())[0] for number in page.select(".eqno")]
    assert re.findall(r"\\tag\{(\d+)\}\$\$", text) == numbers
    items = page.select("li:not(.toctree-wrapper *, .cite *, .site-only *, .cell *)")
    assert len(re.findall(r"^[> ]*(?:-|\d+\.) ", text, re.M)) == len(items)
    titles = [box.find(class_="admonition-title").get_text() for box in page.select(".exercise")]
    assert re.findall(r"^#+ (Exercise \d+)", text, re.M) == re.findall(r"Exercise \d+", str(titles))


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_a_solution_is_folded_alone_and_the_student_copy_has_none(site, name):
    full = nbformat.read(site / f"{name}.ipynb", 4)
    kinds = re.findall(
        r"^#+ Exercise \d+ .*· (pen|keyboard) ·", "\n".join(sources(full, "markdown")), re.M
    )
    assert (site / f"{name}-student.ipynb").exists() == bool(kinds)
    if not kinds:
        return
    # A collapsed heading hides every cell up to the next heading that is no deeper.
    visible, fold = [], 0
    for cell in full.cells:
        depth = len(re.match(r"#*", cell.source)[0]) if cell.cell_type == "markdown" else 0
        if cell.metadata.get("jp-MarkdownHeadingCollapsed"):
            fold = depth
        elif not fold or 0 < depth <= fold:
            visible, fold = [*visible, cell], 0
    student = nbformat.read(site / f"{name}-student.ipynb", 4)
    answers = [cell for cell in student.cells if cell.source.strip("#*. ") == "Your answer"]
    assert [cell for cell in student.cells if cell not in answers] == visible
    assert ["pen" if cell.cell_type == "markdown" else "keyboard" for cell in answers] == kinds


def test_no_student_copy_needs_a_name_from_a_solution(site):
    copies = sorted(site.glob("*/*-student.ipynb"))
    assert copies
    undefined = ["check", "--isolated", "--no-respect-gitignore", "--select=F821", *copies]
    subprocess.run([sys.executable, "-m", "ruff", *undefined], check=True)


def test_every_link_in_the_set_leads_to_the_cell_that_it_names(site):
    with ZipFile(site / NOTEBOOK_SET) as archive:
        book = {name: json.loads(archive.read(name))["cells"] for name in archive.namelist()}
    assert set(book) == {f"{Path(page).name}.ipynb" for page in PAGES}
    places = {f"{name}#cell-id={cell['id']}" for name, cells in book.items() for cell in cells}
    assert len(places) == sum(map(len, book.values()))
    links = [
        name * link.startswith("#") + link
        for name, cells in book.items()
        for cell in cells
        if cell["cell_type"] == "markdown"
        for link in re.findall(
            r"\]\((?!https?:)(\S*?(?:#|\.ipynb|\.html)\S*?)\)", "".join(cell["source"])
        )
    ]
    assert len(links) > 300
    assert not set(links) - places
    assert "9-1-nuisance-parameters.ipynb#cell-id=thm-nuisance-cost" in links
