"""Neural network layers for inference, in Numba kernels.

BLAS adds up a product in an order that depends on the matrices' shapes, so rounding errors would
make a token's result depend on its batch. These layers use fixed-point values instead, whose
products are exact: an activation in [-1, 1] is an int16 that counts steps of 1 / `ONE`, and each
output's weights are int16 multiples of a power of two.
"""

from typing import Any, NamedTuple

import numpy as np

from ...pipeline.arrays.kernels import Array, bare_kernel, inline, kernel
from ...pipeline.model import Part
from .products import TILE_COLUMNS, TILE_ROWS, multiply, pack_weights

ONE = np.float32(1 << 10)
"""The fixed-point activation that stands for 1."""
_WEIGHT_STEPS = 1 << 14
"""The most steps in the weights of one output. Times `ONE` it is 2**24, which float32 holds."""
_BLOCK_ROWS = 4 * TILE_ROWS
"""How many tokens are multiplied at once. Their inputs and sums fit the fastest cache."""
FORWARD, BACKWARD = 0, 1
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


class _Affine(NamedTuple):
    """A weight matrix and a bias. An output is its integer sum times its scale, plus its bias."""

    weights: Array
    scales: Array
    bias: Array

    @staticmethod
    def of(weights: Array, bias: Array) -> "_Affine":
        """Returns a float32 (outputs, inputs) matrix rounded to fixed point, with its bias."""
        room = _WEIGHT_STEPS - weights.shape[1]  # rounding may add to each weight
        totals = np.abs(weights).sum(axis=1, dtype=np.float64)
        steps = np.ldexp(1.0, np.frexp(totals / room)[1])
        packed = pack_weights(np.rint(weights / steps[:, None]).astype(np.int16))
        return _Affine(packed, (steps / ONE).astype(np.float32), bias)

    def new_block(self) -> tuple[Array, Array]:
        """Returns zeros for the inputs and sums of a block of tokens, as `multiply` needs them."""
        tiles, pairs = self.weights.shape[:2]
        inputs = np.zeros((_BLOCK_ROWS, 2 * pairs), np.int16)
        return inputs, np.zeros((_BLOCK_ROWS, tiles * TILE_COLUMNS), np.int32)


@inline
def _copy(source: Array, target: Array) -> None:
    """Copies a vector to the start of another. Numba's assignment to a slice is much slower."""
    for unit in range(len(source)):
        target[unit] = source[unit]


@inline
def _rounded(value: Any) -> Any:
    return np.int16(np.rint(value))


@inline
def _tanh(value: Any) -> Any:
    """Returns tanh to within 0.0002, by a Padé approximant, which compiles to SIMD code."""
    x = min(max(value, -_SATURATION), _SATURATION)
    square = x * x
    odd = ((square + np.float32(378)) * square + np.float32(17325)) * square + np.float32(135135)
    even = (np.float32(28) * square + np.float32(3150)) * square + np.float32(62370)
    return x * odd / (even * square + np.float32(135135))


@kernel
def tanh(values: Array) -> Array:
    """Returns the tanh of a C-contiguous float32 matrix as fixed-point activations."""
    flat, activations = values.reshape(-1), np.empty(values.size, np.int16)
    for index in range(len(flat)):
        activations[index] = _rounded(_tanh(flat[index]) * ONE)
    return activations.reshape(values.shape)


def log_softmax(scores: Array) -> Array:
    """Returns each row of scores as log-probabilities."""
    shifted = scores - scores.max(axis=1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True)))


@kernel
def pair_features(lefts: Array, rights: Array, left_rows: Array, right_rows: Array) -> Array:
    """Returns, for each pair of rows, the two vectors and their elementwise product end to end."""
    width = lefts.shape[1]
    features = np.empty((len(left_rows), 3, width), np.int16)
    for pair in range(len(left_rows)):
        left, right = lefts[left_rows[pair]], rights[right_rows[pair]]
        _copy(left, features[pair, 0])
        _copy(right, features[pair, 1])
        product = features[pair, 2]
        for unit in range(width):
            product[unit] = _rounded(np.float32(left[unit]) * np.float32(right[unit]) / ONE)
    return features.reshape(len(left_rows), 3 * width)


@bare_kernel
def _apply_linear(
    layer: _Affine, activations: Array, inputs: Array, sums: Array, outputs: Array
) -> None:
    """Writes the layer's output for each row of activations. It works in a `new_block`."""
    weights, scales, bias = layer
    for first in range(0, len(activations), _BLOCK_ROWS):
        count = min(_BLOCK_ROWS, len(activations) - first)
        for row in range(count):
            _copy(activations[first + row], inputs[row])
        multiply(inputs, count, weights, sums)
        for row in range(count):
            totals, output = sums[row], outputs[first + row]
            for unit in range(len(output)):
                output[unit] = np.float32(totals[unit]) * scales[unit] + bias[unit]


class Linear:
    """A saved `torch.nn.Linear`, which maps fixed-point activations to float32."""

    def __init__(self, part: Part, name: str, inputs: int, outputs: int = -1) -> None:
        weights = read_weights(part, f"{name}.weight", outputs, inputs)
        self.width = len(weights)
        self._layer = _Affine.of(weights, read_weights(part, f"{name}.bias", self.width))

    def __call__(self, activations: Array) -> Array:
        outputs = np.empty((len(activations), self.width), np.float32)
        inputs, sums = self._layer.new_block()
        _apply_linear(self._layer, np.ascontiguousarray(activations), inputs, sums, outputs)
        return outputs


@inline
def _sigmoid(tanh_of_half: Any) -> Any:
    """Returns the logistic function of x, given tanh(x / 2)."""
    return _HALF * tanh_of_half + _HALF


@inline
def _lstm_step(layer: _Affine, sums: Array, gates: Array, cell: Array, state: Array) -> None:
    """Updates one sequence's cell and state from its sums. `gates` is room to work in."""
    _, scales, bias = layer
    for unit in range(len(gates)):
        gates[unit] = _tanh(np.float32(sums[unit]) * scales[unit] + bias[unit])
    width = len(cell)
    input_gate, forget_gate = gates[:width], gates[width:]
    candidate, output_gate = gates[2 * width :], gates[3 * width :]
    for unit in range(width):
        added = _sigmoid(input_gate[unit]) * candidate[unit]
        cell[unit] = _sigmoid(forget_gate[unit]) * cell[unit] + added
    for unit in range(width):
        state[unit] = _rounded(_sigmoid(output_gate[unit]) * _tanh(cell[unit]) * ONE)


class _LstmBlock(NamedTuple):
    """The room in which an LSTM works on a block of sequences."""

    inputs: Array
    """For each sequence, its next token's activations and then its state."""
    sums: Array
    cells: Array
    gates: Array


@bare_kernel
def _run_lstm(
    layer: _Affine,
    activations: Array,
    firsts: Array,
    lengths: Array,
    side: int,
    block: _LstmBlock,
    outputs: Array,
) -> None:
    """Does the work of `LstmLayer.run`, for a block of sequences at a time."""
    inputs, sums, cells, gates = block
    size, width = activations.shape[1], cells.shape[1]
    for done in range(0, len(firsts), _BLOCK_ROWS):
        running = min(_BLOCK_ROWS, len(firsts) - done)
        inputs[:], cells[:] = 0, 0
        for step in range(lengths[done]):
            while lengths[done + running - 1] <= step:
                running -= 1
            for row in range(running):
                token = _token_at(step, firsts[done + row], lengths[done + row], side)
                _copy(activations[token], inputs[row])
            multiply(inputs, running, layer.weights, sums)
            for row in range(running):
                token = _token_at(step, firsts[done + row], lengths[done + row], side)
                state = inputs[row][size : size + width]
                _lstm_step(layer, sums[row], gates, cells[row], state)
                _copy(state, outputs[token][side * width :])


@inline
def _token_at(step: Any, first: Any, length: Any, side: Any) -> Any:
    """Returns the token of a sequence that the LSTM of this side reads at a time step."""
    return first + (length - 1 - step if side == BACKWARD else step)


class LstmLayer:
    """A saved `torch.nn.LSTM` of one layer, which reads `FORWARD` or `BACKWARD`."""

    def __init__(self, part: Part, name: str, inputs: int, width: int, side: int) -> None:
        self._width, self._side, gates = width, side, 4 * width
        of_inputs = read_weights(part, f"{name}.weight_ih_l0", gates, inputs)
        of_state = read_weights(part, f"{name}.weight_hh_l0", gates, width)
        bias = read_weights(part, f"{name}.bias_ih_l0", gates)
        bias += read_weights(part, f"{name}.bias_hh_l0", gates)
        # With the sigmoid gates halved, one loop of tanh serves them and the candidate cell.
        factors = np.repeat(np.array([0.5, 0.5, 1, 0.5], np.float32), width)
        weights = np.hstack([of_inputs, of_state]) * factors[:, None]
        self._layer = _Affine.of(weights, bias * factors)

    def run(self, activations: Array, firsts: Array, lengths: Array, outputs: Array) -> None:
        """Writes each token's state to its row of `outputs`, where the forward state comes first.

        The sequences are given by their first tokens and lengths, with the longest first.
        """
        cells = np.empty((_BLOCK_ROWS, self._width), np.float32)
        block = _LstmBlock(*self._layer.new_block(), cells, np.empty(4 * self._width, np.float32))
        _run_lstm(self._layer, activations, firsts, lengths, self._side, block, outputs)
