"""Many logistic regressions on the same rows at once, so that cross-validation costs little."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import minimize
from scipy.special import expit

CURVATURE = 0.06  # of the loss near a good fit; it only sets how fast the solver gets there
FREE = 1e-5  # the penalty on a bias


@dataclass(frozen=True)
class Linear:
    """Rows of features times `weights`, plus `bias`, are logits."""

    weights: NDArray[np.float32]  # (features, outputs)
    bias: NDArray[np.float32]  # (outputs,)

    def parts(self, count: int) -> list["Linear"]:
        """Its outputs as so many groups of one size."""
        weights, biases = np.split(self.weights, count, axis=1), np.split(self.bias, count)
        return list(map(Linear, weights, biases))


def regress(
    rows: NDArray[Any], wanted: NDArray[Any], emphasis: NDArray[Any], *, penalty: float
) -> Linear:
    """One regression for each column of `wanted`, whose rows count as that of `emphasis` says.

    scikit-learn would fit the columns one by one, and takes five times as long over each.
    """
    wanted, emphasis = wanted.astype(np.float32), emphasis.astype(np.float32)
    standard = np.ones((len(rows), rows.shape[1] + 1), np.float32)
    standard[:, :-1] = rows
    mean, spread = standard[:, :-1].mean(axis=0), standard[:, :-1].std(axis=0)
    spread += 0.01 * spread.mean() + 1e-6
    standard[:, :-1] -= mean
    standard[:, :-1] /= spread
    penalties = np.append(np.full(len(mean), penalty), FREE).astype(np.float32)

    # The solver moves in whitened coordinates, where it needs a tenth of the steps.
    scaled = standard * np.sqrt(CURVATURE * emphasis.mean(axis=1, keepdims=True))
    root = cholesky(scaled.T @ scaled + np.diag(penalties))
    whitening = solve_triangular(root, np.eye(len(root), dtype=np.float32))

    def solution(point: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(whitening @ point.astype(np.float32).reshape(len(root), -1))

    def loss(point: NDArray[Any]) -> tuple[float, NDArray[Any]]:
        weights = solution(point)
        logits, decay = standard @ weights, penalties[:, None] * weights
        entropy = np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits))) - wanted * logits
        slope = whitening.T @ (standard.T @ (emphasis * (expit(logits) - wanted)) + decay)
        total = (emphasis * entropy).sum(dtype=float) + (decay * weights).sum(dtype=float) / 2
        return total, slope.ravel().astype(float)

    start, options = np.zeros(len(root) * wanted.shape[1]), {"maxiter": 50, "ftol": 1e-4}
    found = solution(minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x)
    weights = found[:-1] / spread[:, None]
    return Linear(weights, found[-1] - mean @ weights)
