"""Neural network layers for inference, on NumPy and Numba.

BLAS adds up a product in an order that depends on the matrices' shapes, so rounding errors would
make a token's result depend on its batch. These layers use fixed-point values instead: activations
lie on a grid in [-1, 1], and weights on a grid so coarse that float32 holds every partial sum
exactly.
"""

from typing import Any

import numpy as np

from ...pipeline.arrays.kernels import Array, bare_kernel, inline, kernel
from ...pipeline.model import Part

_ACTIVATION_STEPS = np.float32(1 << 10)
_WEIGHT_STEPS = 1 << 14
"""The most steps in the weights of one output. Times `_ACTIVATION_STEPS`, it is float32's 2**24."""
_HALF, _SATURATION = np.float32(0.5), np.float32(4.9)


def read_weights(part: Part, name: str, *shape: int) -> Array:
    """Returns a saved PyTorch parameter as float32.

    Raises ValueError unless it has the shape, in which -1 stands for any size.
    """
    weights = np.array(part[f"weights.{name}"], np.float32)
    fits = [size in (-1, actual) for size, actual in zip(shape, weights.shape, strict=True)]
    if not all(fits) or not np.isfinite(weights).all():
        raise ValueError(f"the weights '{name}' do not fit")
    return weights


def _fixed_point_weights(weights: Array) -> Array:
    """Returns an (outputs, inputs) matrix transposed, and rounded so that products are exact."""
    room = _WEIGHT_STEPS - weights.shape[1]  # rounding may add to each weight
    total = np.abs(weights).sum(axis=1, keepdims=True, dtype=np.float64)
    step = np.ldexp(1.0, np.frexp(total / room)[1])
    return np.ascontiguousarray((np.rint(weights / step) * step).T, np.float32)


@inline
def _on_grid(activation: Any) -> Any:
    return np.rint(activation * _ACTIVATION_STEPS) / _ACTIVATION_STEPS


@inline
def _tanh(value: Any) -> Any:
    """Returns tanh to within 0.0002, by a Padé approximant, which compiles to SIMD code."""
    x = min(max(value, -_SATURATION), _SATURATION)
    square = x * x
    odd = ((square + np.float32(378)) * square + np.float32(17325)) * square + np.float32(135135)
    even = (np.float32(28) * square + np.float32(3150)) * square + np.float32(62370)
    return x * odd / (even * square + np.float32(135135))


@inline
def _sigmoid(value: Any) -> Any:
    return _HALF * _tanh(_HALF * value) + _HALF


@bare_kernel
def _tanh_in_place(values: Array) -> None:
    for index in range(len(values)):
        values[index] = _on_grid(_tanh(values[index]))


def tanh(values: Array) -> Array:
    """Returns the tanh of a float32 matrix as fixed-point activations. It may overwrite it."""
    flat = values.reshape(-1)
    _tanh_in_place(flat)
    return flat.reshape(values.shape)


def log_softmax(scores: Array) -> Array:
    """Returns each row of scores as log-probabilities."""
    shifted = scores - scores.max(axis=1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True)))


@kernel
def pair_features(lefts: Array, rights: Array, left_rows: Array, right_rows: Array) -> Array:
    """Returns, for each pair of rows, the two vectors and their elementwise product end to end."""
    width = lefts.shape[1]
    features = np.empty((len(left_rows), 3, width), np.float32)
    for pair in range(len(left_rows)):
        left, right, row = lefts[left_rows[pair]], rights[right_rows[pair]], features[pair]
        for unit in range(width):
            row[0, unit], row[1, unit] = left[unit], right[unit]
            row[2, unit] = _on_grid(left[unit] * right[unit])
    return features.reshape(len(left_rows), 3 * width)


class Linear:
    """A saved `torch.nn.Linear`, to be applied to fixed-point activations."""

    def __init__(self, part: Part, name: str, inputs: int, outputs: int = -1) -> None:
        weights = read_weights(part, f"{name}.weight", outputs, inputs)
        self.width = len(weights)
        self._weights = _fixed_point_weights(weights)
        self._bias = read_weights(part, f"{name}.bias", self.width)

    def __call__(self, activations: Array) -> Array:
        outputs: Array = activations @ self._weights
        outputs += self._bias
        return outputs


@bare_kernel
def _load_inputs(activations: Array, tokens: Array, inputs: Array) -> None:
    """Copies the activations of each sequence's next token to the start of its row of `inputs`."""
    for sequence in range(len(tokens)):
        source, target = activations[tokens[sequence]], inputs[sequence]
        for unit in range(len(source)):
            target[unit] = source[unit]


@bare_kernel
def _lstm_step(
    gates: Array, bias: Array, cells: Array, inputs: Array, tokens: Array, outputs: Array, side: int
) -> None:
    """Updates each sequence's cell from its gates, and stores the new state.

    The state goes to the end of the sequence's row of `inputs`, and to one side of its token's row
    of `outputs`.
    """
    width = cells.shape[1]
    for sequence in range(len(tokens)):
        gate = gates[sequence]
        for unit in range(len(gate)):
            gate[unit] += bias[unit]
        input_gate, forget_gate = gate[:width], gate[width : 2 * width]
        candidate, output_gate = gate[2 * width : 3 * width], gate[3 * width :]
        cell, state = cells[sequence], inputs[sequence][-width:]
        output = outputs[tokens[sequence]][side * width :]
        for unit in range(width):
            added = _sigmoid(input_gate[unit]) * _tanh(candidate[unit])
            cell[unit] = _sigmoid(forget_gate[unit]) * cell[unit] + added
        for unit in range(width):
            output[unit] = state[unit] = _on_grid(_sigmoid(output_gate[unit]) * _tanh(cell[unit]))


class LstmLayer:
    """A saved `torch.nn.LSTM` of one layer and one direction."""

    def __init__(self, part: Part, name: str, inputs: int, width: int) -> None:
        self._width, gates = width, 4 * width
        of_inputs = read_weights(part, f"{name}.weight_ih_l0", gates, inputs)
        of_state = read_weights(part, f"{name}.weight_hh_l0", gates, width)
        self._weights = _fixed_point_weights(np.hstack([of_inputs, of_state]))
        self._bias = read_weights(part, f"{name}.bias_ih_l0", gates)
        self._bias += read_weights(part, f"{name}.bias_hh_l0", gates)

    def run(self, activations: Array, steps: list[Array], outputs: Array, side: int) -> None:
        """Writes each token's state to the first (0) or second (1) stretch of its row of `outputs`.

        `steps` has the tokens to read at each time step, one of each sequence that has not ended.
        The longest sequences come first.
        """
        cells = np.zeros((len(steps[0]), self._width), np.float32)
        inputs = np.zeros((len(cells), len(self._weights)), np.float32)
        gates = np.empty((len(cells), len(self._bias)), np.float32)
        for tokens in steps:
            _load_inputs(activations, tokens, inputs)
            np.matmul(inputs[: len(tokens)], self._weights, out=gates[: len(tokens)])
            _lstm_step(gates, self._bias, cells, inputs, tokens, outputs, side)
