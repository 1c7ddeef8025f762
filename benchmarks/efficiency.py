"""The learned weights against the efficiency bound.

The laws marked "tuned" were looked at while the methods' constants were set; the others were not.
"""

from collections.abc import Iterator

import numpy as np
from scipy.interpolate import CubicSpline

from benchmarks.harness import Table, benchmark, verdict
from helpers import fit_common_mean, fit_proportionality
from helpers.estimators.adaptive.learned_slope import adaptive_weight
from helpers.theory import common_mean, proportionality
from helpers.theory.mixing import MixingLaw

NORMAL = MixingLaw.gaussian(0, 1)
POINTS_AT_ONCE = 2_000_000
NOTE = (
    "Each figure is a mean squared error over that of the efficient score's own term on the same "
    "samples. That term's expected square is the bound, so most Monte Carlo error cancels; ± is "
    "what is left. The last digit of a ratio to a heavy-tailed rival means little."
)


def mostly_zero(share: float, rest: MixingLaw) -> MixingLaw:
    return MixingLaw([0, *rest.atoms], [share, *(1 - share) * rest.weights])


# The law of v, the slope, and the goal for the squared error over that of total least squares.
SLOPE_LAWS = {
    "N(0, 0.7²)": (MixingLaw.gaussian(0, 0.7), 0.4, 1.05),
    "N(0.6, 0.9²)": (MixingLaw.gaussian(0.6, 0.9), -2.0, 1.05),
    "N(5, 3²)": (MixingLaw.gaussian(5, 3), 1.5, 1.05),
    "98% zero, else ±3 (tuned)": (mostly_zero(0.98, MixingLaw([-3, 3])), 1.0, 0.5),
    "98.5% zero, else −4 or 3.3": (mostly_zero(0.985, MixingLaw([-4, 3.3])), 0.6, 0.5),
    "98% zero, else N(0, 1.3²)": (mostly_zero(0.98, MixingLaw.gaussian(0, 1.3)), -2.0, 0.5),
    "97% zero, else gamma(3, 1.5)": (mostly_zero(0.97, MixingLaw.gamma(3, 1.5)), 0.8, 0.5),
    "gamma(0.4, 1)": (MixingLaw.gamma(0.4, 1), 0.7, None),
    "uniform(−1, 2)": (MixingLaw(np.linspace(-1, 2, 61)), -0.3, None),
}
# Weak signals of one sign, and the slope.
WEAK_LAWS = {
    "all 0.05 (tuned)": (MixingLaw([0.05]), 1.0),
    "all 0.1 (tuned)": (MixingLaw([0.1]), 1.0),
    "all 0.15": (MixingLaw([0.15]), 1.0),
    "all −0.12": (MixingLaw([-0.12]), 0.4),
    "uniform(0, 0.3) (tuned)": (MixingLaw(np.linspace(0, 0.3, 15)), 1.0),
    "gamma(2, 20)": (MixingLaw.gamma(2, 20), -2.0),
    "90% zero, else 0.5 (tuned)": (MixingLaw([0, 0.5], [9, 1]), 1.0),
    "all 0.02 (tuned)": (MixingLaw([0.02]), 1.0),
}
PRECISION_LAWS = {
    "1 (80%) or 25 (tuned)": MixingLaw([1, 25], [0.8, 0.2]),
    "1 (97%) or 200 (tuned)": MixingLaw([1, 200], [0.97, 0.03]),
    "1, 6 or 40": MixingLaw([1, 6, 40], [0.7, 0.2, 0.1]),
    "gamma(0.6, 1)": MixingLaw.gamma(0.6, 1),
    "log-uniform(10⁻⁴, 10⁴)": MixingLaw(np.geomspace(1e-4, 1e4, 60)),
    "lognormal(3, 0.8)": MixingLaw(np.exp(3 + 0.8 * NORMAL.atoms), NORMAL.weights),
}


def ratio(errors: np.ndarray, reference: np.ndarray) -> tuple[float, str]:
    """One mean square over another from the same samples, and the same as text with its error."""
    a, b = errors**2, reference**2
    value = a.mean() / b.mean()
    return value, f"{value:.3f} ± {np.std(a - value * b) / b.mean() / np.sqrt(len(a)):.3f}"


def batches(replicates: int, points: int) -> list[int]:
    most = max(1, POINTS_AT_ONCE // points)
    return [min(most, replicates - done) for done in range(0, replicates, most)]


def angle_errors(law: MixingLaw, u: float, n: int, replicates: int) -> np.ndarray:
    """Rows: the efficient term, then each method's error in the angle."""
    rng, q, parts = np.random.default_rng(n), 1 + u**2, []
    grid = np.linspace(q * law.atoms.min() - 8 * q**0.5, q * law.atoms.max() + 8 * q**0.5, 4000)
    best = proportionality.best_weight(grid, u, law)
    information = proportionality.efficient_information(u, law)
    for size in batches(replicates, n):
        x, y = proportionality.simulate(u, law.sample((size, n), rng), rng)
        score = (y - u * x) * np.interp(x + u * y, grid, best) / q
        slopes = np.array(
            [
                fit_proportionality(x, y, variance_ratio=1, method=method, sigma=1).value
                for method in ("tls", "totals", "linear", "adaptive")
            ]
        )
        turns = np.arctan((slopes - u) / (1 + u * slopes))
        parts.append([score.mean(axis=-1) / information / q, *turns])
    return np.hstack(parts)


def learned_variances(law: MixingLaw, u: float, n: int, replicates: int) -> np.ndarray:
    """For each sample's learned weight, the asymptotic variance that it gives, over the bound."""
    rng, root_q, variances = np.random.default_rng(n), np.hypot(1, u), []
    for _ in range(replicates):
        w = rng.normal(root_q * law.sample(n, rng))

        def h(s: np.ndarray, w: np.ndarray = w) -> np.ndarray:
            return adaptive_weight(w, s / root_q)[0]

        variances.append(proportionality.weight_variance(h, u, law))
    return np.multiply(variances, proportionality.efficient_information(u, law))


def mean_errors(law: MixingLaw, m: int, n: int, replicates: int) -> np.ndarray:
    """Rows: the efficient term, then each method's error."""
    rng, groups, parts = np.random.default_rng(m), np.repeat(np.arange(n), m), []
    grid = np.linspace(-30, 20, 500)
    best = CubicSpline(grid, common_mean.best_weight(np.exp(grid), m, law))
    information = common_mean.efficient_information(m, law)
    for size in batches(replicates, n * m):
        x = common_mean.simulate(0, law.sample((size, n), rng), m, rng)
        score = x.sum(axis=-1) * best(np.log(np.vecdot(x, x)))
        values = x.reshape(size, -1)
        fits = [fit_common_mean(values, groups, method=name).value for name in ("mean", "adaptive")]
        parts.append([score.mean(axis=-1) / information, *fits])
    return np.hstack(parts)


@benchmark
def slope(quick: bool) -> Iterator[Table]:
    rows = []
    sizes = [(3000, 100)] if quick else [(200, 1000), (3000, 1000), (20_000, 600)]
    for name, (law, u, goal) in SLOPE_LAWS.items():
        for n, replicates in sizes:
            bound, tls, _, linear, adaptive = angle_errors(law, u, n, replicates)
            (over_bound, text), (over_tls, tls_text) = ratio(adaptive, bound), ratio(adaptive, tls)
            outcome = ""
            if n == 3000 and goal:
                outcome = f"{goal} of TLS, {verdict(over_tls <= goal)}"
            elif n == 20_000:
                outcome = f"1.05 of the bound, {verdict(over_bound <= 1.05)}"
            rivals = [f"{ratio(errors, bound)[0]:.2f}" for errors in (tls, linear)]
            rows.append([name, f"{u:g}", f"{n:,}", *rivals, text, tls_text, outcome])
    header = ["Law of v", "u", "N", "TLS", "Linear", "Adaptive", "Adaptive / TLS", "Goal"]
    yield Table("Efficiency: the slope's angle, over the bound", header, rows, NOTE)


@benchmark
def weak_signal(quick: bool) -> Iterator[Table]:
    rows = []
    for name, (law, u) in WEAK_LAWS.items():
        replicates = 10 if quick else 2000
        bound, *rivals, adaptive = angle_errors(law, u, 20_000, replicates)
        over_bound, text = ratio(adaptive, bound)
        weight = learned_variances(law, u, 20_000, replicates).mean()
        figures = [*(f"{ratio(errors, bound)[0]:.3f}" for errors in rivals), text]
        goals = verdict(over_bound <= 1.03), f"{weight:.3f}", verdict(weight <= 1.03)
        rows.append([name, f"{u:g}", *figures, *goals])
    header = ["Law of v", "u", "TLS", "Totals", "Linear", "Adaptive", "Goal", "Its weight", "Goal"]
    note = (
        f"{NOTE} Where all v are equal, the ratio of totals is the best estimator that turns with "
        "the points. The weight's figure is its asymptotic variance. Both goals are 1.03."
    )
    yield Table("Efficiency: weak signals of one sign at N = 20,000", header, rows, note)


@benchmark
def mean(quick: bool) -> Iterator[Table]:
    rows = []
    for name, law in PRECISION_LAWS.items():
        for m in (2, 3, 6):
            bound, plain, adaptive = mean_errors(law, m, 3000, 50 if quick else 800)
            over_bound, text = ratio(adaptive, bound)
            outcome = f"1.1 of the bound, {verdict(over_bound <= 1.1)}"
            over_plain = ratio(adaptive, plain)[1]
            rows.append([name, str(m), f"{ratio(plain, bound)[0]:.2f}", text, over_plain, outcome])
    header = ["Law of v", "m", "Plain mean", "Adaptive", "Adaptive / plain", "Goal"]
    yield Table("Efficiency: the common mean of 3,000 boxes, over the bound", header, rows, NOTE)
