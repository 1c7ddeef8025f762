"""Every figure of the book, on its own page."""

import re

import numpy as np
import pytest

from book import ROOT
from helpers.figures import Sample
from helpers.figures.live import LiveFigure
from tests.support import NOTEBOOKS, UNFOLD, run_page

SOURCES = {name: (ROOT / f"{name}.md").read_text("utf-8") for name in NOTEBOOKS}
ILLUSTRATED = [name for name, source in SOURCES.items() if "@figure(" in source]
FIGURES = "figure:is(.explorable, .still)"
SET_STATE = """(figure, state) => {
    figure.querySelectorAll(".controls [name]").forEach((input, i) => input.value = state[i]);
    figure.dispatchEvent(new Event("input"));
    return figure.querySelector(".panels").innerHTML;
}"""
# The moving parts that the figure shows, and those of a view that Python drew.
TRACKS = """(figure, view) => [figure, new DOMParser().parseFromString(view, "text/html")].map(
    root => [...root.querySelectorAll("[data-track]")].map(track => track.outerHTML)
)"""
# Each figure's height, and whether its panels stand in one row.
LAYOUTS = """figures => figures.map(figure => {
    const boxes = [...figure.querySelectorAll(".panel")].map(svg => svg.getBoundingClientRect());
    const inOneRow = boxes.every(box => box.y < boxes[0].y + boxes[0].height / 2);
    return [figure.id, figure.getBoundingClientRect().height, inOneRow];
})"""
# The share of the width or height that the panels fill, and the least size of type in pixels.
PRESENTED = """() => {
    const figure = document.querySelector(".stage figure");
    const room = figure.querySelector(".panels").getBoundingClientRect();
    const panels = [...figure.querySelectorAll("svg.panel")].map(svg => {
        const scale = svg.getScreenCTM().a, { width, height } = svg.viewBox.baseVal;
        return { scale, width: scale * width, height: scale * height };
    });
    const size = element => parseFloat(getComputedStyle(element).fontSize);
    const type = [
        ...panels.map(panel => 9.5 * panel.scale),
        ...[...figure.querySelectorAll("text")].map(text => size(text) * text.getScreenCTM().a),
        ...[...figure.parentNode.querySelectorAll("label, select, button, dt, dd, .key, strong")]
            .filter(element => element.offsetParent).map(size),
    ];
    const across = panels.reduce((sum, panel) => sum + panel.width, 0) / innerWidth;
    const down = Math.max(...panels.map(panel => panel.height)) / room.height;
    return [figure.id, Math.max(across, down), Math.min(...type), figure.scrollHeight];
}"""


def figures_of(name):
    return {key: value for key, value in run_page(name).items() if isinstance(value, LiveFigure)}


@pytest.mark.parametrize("name", ILLUSTRATED)
def test_captions_are_read_by_a_check_and_name_no_side(name):
    for function, figure in figures_of(name).items():
        assert not figure.controls or f"{function}.read" in SOURCES[name], figure.label
        side = r"(?i)\b(left|right)(-hand)? (panel|plot|picture)|\b(on|at) the (left|right)\b"
        assert not re.search(rf"{side}|\b(left|right):", figure.caption), figure.label


@pytest.mark.parametrize("name", ILLUSTRATED)
def test_figures_fit_a_laptop_fill_a_projector_and_show_what_python_draws(visit, site, name):
    page = visit(f"{site.as_uri()}/{name}.html", width=1366)
    page.evaluate(UNFOLD)
    layouts = page.locator(FIGURES).evaluate_all(LAYOUTS)
    for label, height, in_one_row in layouts:
        assert in_one_row and height <= 700, label
    present(page, [label for label, *_ in layouts])

    # Evaluating only now also shows that no later cell disturbs a figure, as it might in Jupyter.
    live = [figure for figure in figures_of(name).values() if figure.controls]
    assert len(live) == page.locator("figure.explorable").count()
    rng = np.random.default_rng(0)
    for figure in live:
        element = page.locator(f"#{figure.label}")
        move_by_keyboard(element, figure)
        for _ in range(4):
            state = [int(rng.integers(len(c.values))) for c in figure.controls.values()]
            element.evaluate(SET_STATE, state)
            shown, drawn = element.evaluate(TRACKS, figure.view(state))
            assert shown == drawn != [], figure.label


def present(page, labels):
    page.set_viewport_size({"width": 1920, "height": 1080})
    page.locator(f"#{labels[0]}").get_by_role("button", name="Present").click()
    page.wait_for_selector(".stage[open]")
    for label in labels:
        shown, filled, least_type, height = page.evaluate(PRESENTED)
        assert shown == label
        assert filled >= 0.85 and least_type >= 24 and height <= 1080, (label, filled, least_type)
        page.keyboard.press("PageDown")
    page.keyboard.press("Escape")
    page.wait_for_function("document.activeElement.textContent === 'Present'")


def move_by_keyboard(element, figure):
    for name, control in figure.controls.items():
        drawings = {element.evaluate(SET_STATE, figure.start)}
        for key in ["Enter"] if isinstance(control, Sample) else ["Home", "End"]:
            element.locator(f"[name={name}]").press(key)
            drawings.add(element.locator(".panels").inner_html())
        assert len(drawings) > 1, (figure.label, name)
