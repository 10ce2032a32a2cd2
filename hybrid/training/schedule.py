"""How the learning rate changes over a training."""

import keras


def warmed_cosine(rate: float, steps: int, warm: int) -> keras.optimizers.schedules.CosineDecay:
    """It rises to `rate` over the first `warm` steps, and then falls to a hundredth of it."""
    return keras.optimizers.schedules.CosineDecay(
        rate / 20, steps - warm, alpha=0.01, warmup_target=rate, warmup_steps=warm
    )
