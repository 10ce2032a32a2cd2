"""What training minimises. Every term skips what is unlabelled, so partial labels still teach."""

from collections.abc import Mapping
from typing import Any

from keras import ops

from hybrid.training import cooccurrence

SMOOTHING = 0.03
TRIPLET_MARGIN = 1.0


def total_loss(targets: Mapping[str, Any], outputs: Mapping[str, Any], unlearning: float) -> Any:
    if outputs.keys() & set(cooccurrence.KINDS):
        return cooccurrence.perceptron_loss(targets, outputs)
    loss = sum(
        choice_loss(targets[name], logits)
        for name, logits in outputs.items()
        if name in ("gate", "polarity") or name.startswith("fact_")
    )
    if "maps" in outputs:
        loss += map_loss(targets, outputs["maps"])
    if "region" in targets:
        loss += region_loss(targets, outputs["maps"])
    if unlearning:
        loss += unlearning * triplet_loss(targets["class"], outputs["embedding"])
    return loss


def choice_loss(wanted: Any, logits: Any) -> Any:
    """Cross-entropy. A row of zeros is an unlabelled image."""
    wanted = (1 - SMOOTHING) * wanted + SMOOTHING * ops.mean(wanted, axis=-1, keepdims=True)
    return -ops.mean(ops.sum(wanted * ops.log_softmax(logits), axis=-1))


def map_loss(targets: Mapping[str, Any], logits: Any) -> Any:
    wanted, known, low, high = (targets[name] for name in ("maps", "known", "low", "high"))
    drawn = ops.sigmoid(logits)
    cells = (1, 2)
    entropy = ops.mean(known * (ops.softplus(logits) - wanted * logits), axis=cells)

    # Overlap weighs a small object as much as a large one.
    area = ops.sum(known * wanted, axis=cells)
    misplaced = ops.sum(known * ops.square(drawn - wanted), axis=cells)
    both = ops.sum(known * (ops.square(drawn) + ops.square(wanted)), axis=cells)
    overlap = ops.minimum(area, 1) * misplaced / (both + 1)

    # Boxes and levels say only between which bounds the coverage lies.
    coverage = ops.mean(drawn, axis=cells) + 1e-4
    too_little = ops.relu(ops.sqrt(low) - ops.sqrt(coverage))
    too_much = ops.relu(ops.sqrt(coverage) - ops.sqrt(high + 1e-4))

    # A few cells can change a level, so the strongest one must agree with whether the cue is there.
    peak = ops.max(logits, axis=cells)
    present = ops.cast(low > 0, "float32")
    absent = ops.cast(high <= 0, "float32")
    presence = present * ops.softplus(1 - peak) + absent * ops.softplus(peak + 1)

    terms = (
        2 * entropy
        + 0.7 * targets["emphasis"] * overlap
        + 2 * (too_little + too_much)
        + 0.15 * presence
    )
    return ops.mean(ops.sum(terms, axis=-1)) / 2


def region_loss(targets: Mapping[str, Any], logits: Any) -> Any:
    """Levels are read inside the region, so each image's region counts alike, however small."""
    wanted, known = targets["maps"], targets["known"]
    is_region, cells = targets["region"][:, None, None, :], (1, 2)

    def region_of(maps: Any) -> Any:
        return ops.sum(maps * is_region, axis=-1, keepdims=True)

    def mean_in(weights: Any, values: Any) -> Any:
        return ops.sum(weights * values, axis=cells) / (ops.sum(weights, axis=cells) + 1)

    inside, counted = region_of(wanted * known), ops.sigmoid(2 * logits)  # much as `covered` counts
    found = region_of(counted * known)
    entropy = mean_in(inside, known * (ops.softplus(logits) - wanted * logits))
    misplaced = ops.sum(ops.abs(found - inside), axis=cells)
    overlap = misplaced / (ops.sum(found + inside, axis=cells) + 20)

    # The coverage as it will be measured: by the network's maps, in the network's own region.
    measured, true = mean_in(found, counted * known), mean_in(inside, wanted * known)
    error = ops.abs(ops.sqrt(measured + 0.02) - ops.sqrt(true + 0.02))
    error *= ops.minimum(ops.sum(inside, axis=cells), 1)
    of_cues = ops.sum((1 - targets["region"]) * (0.7 * entropy + 1.5 * error), axis=-1)
    return ops.mean(of_cues) + 1.5 * ops.mean(overlap)


def triplet_loss(classes: Any, embedding: Any) -> Any:
    """Targeted contrastive unlearning, over every triplet in the batch.

    Class 0 is the background and negative classes are unlabelled. An anchor and its positive
    share an object class; the negative is always background.
    """
    unit = ops.normalize(embedding)
    distance = ops.sqrt(ops.maximum(2 - 2 * ops.matmul(unit, ops.transpose(unit)), 1e-6))
    rows, columns = classes[:, None], classes[None, :]
    pairs = ops.cast(ops.logical_and(ops.equal(rows, columns), rows > 0), "float32")
    pairs *= 1 - ops.eye(ops.shape(classes)[0])
    triplets = pairs[:, :, None] * ops.cast(ops.equal(classes, 0), "float32")[None, None, :]
    excess = ops.relu(distance[:, :, None] - distance[:, None, :] + TRIPLET_MARGIN)
    return ops.sum(triplets * excess) / ops.maximum(ops.sum(triplets), 1)
