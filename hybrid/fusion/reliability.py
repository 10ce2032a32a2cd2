"""Each expert's reliability by class, learnt from the opinions alone (Dawid and Skene, 1979)."""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from hybrid.belief.masses import Values
from hybrid.fusion.opinions import Opinion, Opinions

ROUNDS = 50
PRIOR = 1.0  # items of each class on which an expert is taken to have erred as the whole panel does


def learn_reliability(opinions: Opinions) -> Values:
    """(experts, classes): how far beyond chance an expert is right when they name that class."""
    classes, experts = len(opinions.frame), len(opinions.experts)
    votes = _votes(opinions)
    truths = votes @ np.tile(np.eye(classes), (experts, 1))
    truths /= truths.sum(axis=1, keepdims=True)
    for _ in range(ROUNDS):
        counts = (votes.T @ truths).reshape(experts, classes, classes)  # expert, said, true
        panel = counts.sum(axis=0) + 1
        confusion = counts + PRIOR * panel / panel.sum(axis=0)
        confusion /= confusion.sum(axis=1, keepdims=True)
        evidence = votes @ np.log(confusion).reshape(-1, classes)
        truths = softmax(evidence + np.log(truths.sum(axis=0) + 1), axis=1)
    right = np.einsum("ecc->ec", confusion) / confusion.sum(axis=2)
    return (1 - (1 - right) * classes / max(classes - 1, 1)).clip(0, 1)


def _class_shares(opinion: Opinion, classes: int) -> Values:
    """An opinion's pignistic probability of each class."""
    shares = np.zeros(classes)
    for chosen, mass in opinion.items():
        shares[[at for at in range(classes) if chosen >> at & 1]] += mass / chosen.bit_count()
    return shares


def _votes(opinions: Opinions) -> csr_array:
    """(items, experts x classes)."""
    classes = len(opinions.frame)
    cells = [
        (item, expert * classes + named, share)
        for item, panel in enumerate(opinions.said.values())
        for expert, opinion in panel.items()
        for named, share in enumerate(_class_shares(opinion, classes).tolist())
        if share
    ]
    rows, columns, shares = zip(*cells, strict=True)
    shape = len(opinions.said), len(opinions.experts) * classes
    return csr_array((shares, (rows, columns)), shape)
