"""Explain a verdict and every cue behind it, from one batch of perturbed images."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from hybrid.core.parallel import cores
from hybrid.explanation.balanced import fit_balanced
from hybrid.explanation.options import LimeOptions
from hybrid.explanation.probe import ClassProbabilities, make_probe
from hybrid.explanation.regions import cut_regions
from hybrid.explanation.result import Explanation
from hybrid.perception.detector import Detector, Observation
from hybrid.perception.view import View

__all__ = ["Explanation", "LimeOptions", "explain"]


def explain(
    detector: Detector,
    view: View,
    observation: Observation,
    class_probabilities: ClassProbabilities,
    *,
    label: str | None = None,
    options: LimeOptions | None = None,
) -> Explanation:
    """Explain `label`, or else the likeliest class. It keeps every core busy.

    `class_probabilities` is the rules' table, so what is explained is the model that decided.
    """
    options = options or LimeOptions()
    stock = options.method == "stock"
    probe = make_probe(
        detector,
        view,
        observation,
        class_probabilities,
        label=label,
        classes=options.classes,
        unit="probability" if stock else "log-odds",
    )
    pool = ThreadPoolExecutor(cores())
    try:
        if stock:
            from hybrid.explanation.stock import fit_stock

            regions, surrogates, samples = fit_stock(probe, options, pool)
        else:
            segmenter = options.segmenter or "slic"
            measured = np.float32(1) if observation.region is None else observation.region
            maps = {name: each * measured for name, each in observation.maps.items()}
            regions = cut_regions(view.pixels, maps, count=options.regions, segmenter=segmenter)
            surrogates, samples = fit_balanced(probe, regions, options, pool)
    finally:
        pool.shutdown(cancel_futures=True)
    classes = {each.target.name: each for each in surrogates if each.target.value is None}
    facts = {each.target.name: each for each in surrogates if each.target.value is not None}
    return Explanation(regions, classes, facts, samples, options)
