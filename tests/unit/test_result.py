"""The result type, and what becomes of degenerate replicates."""

import dataclasses
import pickle
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from helpers.estimators.result import make_estimate, t_interval


def estimate(value=2.0, error=0.5, df=np.inf, **options):
    usual = {"names": "u", "units": 9, "unit_name": "points"}
    interval = partial(t_interval, np.array(value), np.array(error), df)
    return make_estimate(value, error, interval=interval, **usual | options)


def pair_of_parameters(errors=(2.0, 3.0)):
    return estimate([1, 2], errors, correlation=[[1, 0.5], [0.5, 1]], names=("a", "b"))


@pytest.mark.parametrize("df", [3, np.inf])
def test_students_interval(df):
    assert_allclose(estimate(df=df).confidence_interval(0.9), stats.t.interval(0.9, df, 2, 0.5))


@pytest.mark.parametrize("level", [0, 1, 95, np.nan, "0.95", [0.9]])
def test_bad_level_is_refused(level):
    with pytest.raises(ValueError, match="confidence_level"):
        estimate().confidence_interval(level)


def test_covariance():
    assert estimate().covariance == 0.25
    assert_array_equal(pair_of_parameters().covariance, [[4, 3], [3, 9]])


@pytest.mark.parametrize("copy", [lambda fit: fit, lambda fit: pickle.loads(pickle.dumps(fit))])
def test_frozen_also_after_pickling(copy):
    fit = copy(pair_of_parameters())
    assert_array_equal(fit.confidence_interval(), pair_of_parameters().confidence_interval())
    with pytest.raises(dataclasses.FrozenInstanceError):
        fit.value = 0
    for member in (fit.value, fit.standard_error, fit.correlation):
        with pytest.raises(ValueError, match="read-only"):
            member[0] = 0


def test_failed_replicates_are_blank_and_spare_the_others():
    flat = np.array([False, True, False])
    fit = estimate([1, 2, np.nan], [1, 1, 1], degenerate={"x is flat": flat})
    assert fit.success.tolist() == [True, False, False]
    for member in (fit.value, fit.standard_error, fit.covariance, *fit.confidence_interval()):
        assert np.isnan(member).tolist() == [False, True, True]


def test_no_good_replicate_raises_and_says_why():
    with pytest.raises(ValueError, match=r"^x is flat"):
        estimate(degenerate={"y is odd": False, "x is flat": True})
    with pytest.raises(ValueError, match="no replicate can be fitted: x is flat"):
        estimate([1, 2], [1, 1], degenerate={"x is flat": np.array([True, True])})
    with pytest.raises(RuntimeError, match="no root"):
        estimate(np.nan)


def test_printing_shows_the_digits_that_matter():
    text = repr(estimate(1e9 + 0.25, 0.1, unused=3))
    assert "1000000000.25" in text
    assert "[1000000000.054, 1000000000.446]" in text
    assert "independent points: 9; observations that could not be used: 3" in text


def test_a_large_batch_prints_briefly():
    text = repr(estimate(np.r_[np.nan, np.ones(4999)], np.ones(5000)))
    assert len(text.splitlines()) == 10
    assert "replicates: 5,000 (8 shown, 1 failed)" in text


def test_html_is_escaped():
    html = estimate(names="<b>", unit_name="<i>")._repr_html_()
    assert "<td>&lt;b&gt;</td>" in html
    assert "independent &lt;i&gt;" in html
