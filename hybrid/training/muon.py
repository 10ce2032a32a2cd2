"""Keras's Muon optimiser, which takes only dense layers, extended to convolutions."""

from typing import Any

import keras
from keras import ops

FEWEST_OUTPUTS = 12  # a narrower layer is a head, whose outputs must each learn at their own pace


class Muon(keras.optimizers.Muon):
    """Steps in every direction of a layer's gradient alike, which suits correlated features."""

    def __init__(self, learning_rate: Any) -> None:
        super().__init__(learning_rate, weight_decay=0.05, momentum=0.9)

    def _should_use_adamw(self, variable: Any) -> bool:
        return bool(len(variable.shape) < 2 or variable.shape[-1] < FEWEST_OUTPUTS)

    def _muon_update_step(self, gradient: Any, variable: Any, lr: Any, m: Any) -> None:
        self.assign(m, self.momentum * m + gradient)
        matrix = ops.reshape(gradient + self.momentum * m, (-1, variable.shape[-1]))
        step = self.lr_adjust(lr * self.zeropower_via_newtonschulz5(matrix, self.ns_steps))
        self.assign_sub(variable, ops.reshape(step, variable.shape))
