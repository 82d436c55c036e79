"""What the PyTorch models share: batching, the training loop, and weights as plain arrays."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from ...pipeline.arrays.kernels import Array
from ...pipeline.errors import require
from ...pipeline.model import Part

# By default OpenMP's threads spin while they wait for each other, which on a busy machine makes
# PyTorch a hundred times as slow. It reads this setting when it is imported.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
torch: Any = require("torch", "neural")
DEVICE = (
    "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
)
IGNORED = -1
"""The gold label that nothing is learned from."""
_PREFIX = "weights."


def tensor(values: Any) -> Any:
    """Returns the values as a tensor on the device in use."""
    return torch.as_tensor(np.asarray(values), device=DEVICE)


def padded(rows: Sequence[Sequence[int] | Array], filler: int = 0) -> Any:
    """Returns rows of integers as one tensor, padded to the longest with `filler`."""
    table = np.full((len(rows), max(map(len, rows))), filler, np.int64)
    for target, row in zip(table, rows):
        target[: len(row)] = row
    return tensor(table)


def batches_by_length(lengths: Array, budget: int) -> Iterator[list[int]]:
    """Yields batches of indices of similarly long examples, of up to `budget` padded positions."""
    batch: list[int] = []
    for number in np.argsort(lengths, kind="stable").tolist():
        if batch and (len(batch) + 1) * lengths[number] > budget:
            yield batch
            batch = []
        batch.append(number)
    if batch:
        yield batch


def cross_entropy(scores: Any, gold: Array) -> Any:
    """Returns the summed loss of scores whose last axis is the labels. IGNORED gold adds none."""
    return torch.nn.functional.cross_entropy(
        scores.flatten(0, -2).float(), tensor(gold.ravel()), ignore_index=IGNORED, reduction="sum"
    )


def fit(
    network: Any,
    loss_of: Callable[[list[int]], Any],
    lengths: Array,
    settings: Any,
    tick: Callable[[float], None],
) -> None:
    """Trains the network with AdamW, with linear warm-up and decay of the learning rate.

    `loss_of` takes the indices of a batch's examples, and returns their summed loss.
    """
    random = np.random.RandomState(0)
    epochs = [
        list(batches_by_length(lengths * random.uniform(1, 1.2, len(lengths)), settings.batch))
        for _ in range(settings.epochs)
    ]
    batches = [epoch[number] for epoch in epochs for number in random.permutation(len(epoch))]
    optimizer = torch.optim.AdamW(network.parameters(), settings.rate, fused=DEVICE != "mps")
    network.train()
    for step, batch in enumerate(batches):
        done = (step + 0.5) / len(batches)
        optimizer.param_groups[0]["lr"] = settings.rate * min(done / 0.05, (1 - done) / 0.95)
        with torch.autocast(DEVICE, torch.bfloat16, enabled=getattr(settings, "bfloat16", False)):
            loss = loss_of(batch)
        optimizer.zero_grad()
        (loss / settings.batch).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=DEVICE != "mps")
        optimizer.step()
        tick(done)
    network.eval()


def predict(
    forward: Callable[[list[int]], tuple[Any, Array]], lengths: Array, shape: tuple[int, int]
) -> Array:
    """Runs all examples in batches, and returns the matrix of each token's label scores.

    `forward` takes the indices of a batch's examples, and returns its scores and their tokens.
    """
    scores = np.zeros(shape, np.float32)
    on_gpu = DEVICE == "cuda"
    with torch.inference_mode(), torch.autocast("cuda", torch.bfloat16, enabled=on_gpu):
        for batch in batches_by_length(lengths, 16_384 if on_gpu else 2048):
            batch_scores, tokens = forward(batch)
            scores[tokens] = batch_scores.float().cpu().numpy()
    return scores


def save_weights(network: Any) -> Part:
    """Returns the network's weights as half-precision arrays of a model part."""
    state = network.state_dict().items()
    return {_PREFIX + k: (v.half() if v.is_floating_point() else v).cpu().numpy() for k, v in state}


def load_weights(network: Any, part: Part) -> None:
    """Loads a model part's weights into the network, and raises ValueError if they don't fit."""
    saved = {k.removeprefix(_PREFIX): tensor(v) for k, v in part.items() if k.startswith(_PREFIX)}
    try:
        network.load_state_dict(saved)
    except RuntimeError as error:
        raise ValueError(str(error)[:200]) from None
    network.eval()
