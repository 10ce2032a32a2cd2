"""The lime package's own image explainer with the published settings, as the reference."""

from concurrent.futures import Executor
from functools import partial
from typing import Any

import numpy as np
from lime.lime_image import LimeImageExplainer
from numpy.typing import NDArray
from skimage.segmentation import quickshift, slic
from sklearn.metrics import r2_score

from hybrid.explanation.options import LimeOptions
from hybrid.explanation.probe import LimeProbe
from hybrid.explanation.result import Surrogate
from hybrid.explanation.sampling import stability

SAMPLES = 300
BATCH = 30
SEGMENTERS = {
    "quickshift": partial(quickshift, kernel_size=2, max_dist=100, ratio=0.1),
    "slic": partial(slic, start_label=0),
}


class _Explainer(LimeImageExplainer):
    """Keeps its samples, since the package reports the fit of its last label only."""

    def data_labels(self, *args: Any, **kwargs: Any) -> Any:
        self.samples = super().data_labels(*args, **kwargs)
        return self.samples


def fit_stock(
    probe: LimeProbe, options: LimeOptions, pool: Executor
) -> tuple[NDArray[np.intp], list[Surrogate], int]:
    """The regions, a surrogate for each of the probe's targets, and the number of samples."""
    pixels = probe.view.pixels
    channels = pixels.shape[2]

    def predict(batch: NDArray[np.uint8]) -> NDArray[np.float64]:
        return probe.scores(pool.map(probe.read, batch[:, None, ..., :channels].copy()))

    explainer = _Explainer(random_state=options.seed)
    found = explainer.explain_instance(
        pixels.squeeze(),
        predict,
        labels=range(len(probe.targets)),
        top_labels=None,
        num_features=options.features,
        num_samples=options.samples or SAMPLES,
        batch_size=BATCH,
        segmentation_fn=SEGMENTERS[options.segmenter or "quickshift"],
    )
    shown, scores = explainer.samples
    surrogates = []
    for column, target in enumerate(probe.targets):
        weights = np.zeros(shown.shape[1])
        for region, weight in found.local_exp[column]:
            weights[region] = weight
        fit = r2_score(scores[:, column], shown @ weights + found.intercept[column])
        steady = stability(shown, scores[:, column], paired=False)
        surrogates.append(Surrogate(target, weights, max(float(fit), 0.0), steady))
    return found.segments, surrogates, len(shown)
