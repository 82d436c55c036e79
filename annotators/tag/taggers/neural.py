"""What the two neural taggers share: the training loop, and weights as plain arrays."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from ....pipeline.arrays.kernels import Array
from ....pipeline.errors import require
from ....pipeline.model import Part

torch: Any = require("torch", "neural")
DEVICE = (
    "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
)
_PREFIX = "weights."


def tensor(values: Any) -> Any:
    return torch.as_tensor(np.asarray(values), device=DEVICE)


def padded(rows: Sequence[Sequence[int] | Array], filler: int = 0) -> Any:
    table = np.full((len(rows), max(map(len, rows))), filler, np.int64)
    for target, row in zip(table, rows):
        target[: len(row)] = row
    return tensor(table)


def by_length(lengths: Array, budget: int) -> Iterator[list[int]]:
    """Batches of examples of like length, of about `budget` positions with padding."""
    batch: list[int] = []
    for number in np.argsort(lengths, kind="stable").tolist():
        if batch and (len(batch) + 1) * lengths[number] > budget:
            yield batch
            batch = []
        batch.append(number)
    if batch:
        yield batch


def fit(
    network: Any,
    forward: Callable[[list[int]], tuple[Any, Array]],
    lengths: Array,
    settings: Any,
    tick: Callable[[float], None],
) -> None:
    """`forward` gives a batch's scores and gold labels. The rate rises, then falls to 0."""
    random = np.random.RandomState(0)
    epochs = [
        list(by_length(lengths * random.uniform(1, 1.2, len(lengths)), settings.batch))
        for _ in range(settings.epochs)
    ]
    batches = [epoch[number] for epoch in epochs for number in random.permutation(len(epoch))]
    optimizer = torch.optim.AdamW(network.parameters(), settings.rate, fused=DEVICE != "mps")
    network.train()
    for step, batch in enumerate(batches):
        done = (step + 0.5) / len(batches)
        optimizer.param_groups[0]["lr"] = settings.rate * min(done / 0.05, (1 - done) / 0.95)
        with torch.autocast(DEVICE, torch.bfloat16, enabled=getattr(settings, "bfloat16", False)):
            scores, gold = forward(batch)
        loss = torch.nn.functional.cross_entropy(
            scores.float(), tensor(gold), ignore_index=-1, reduction="sum"
        )
        optimizer.zero_grad()
        (loss / settings.batch).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        tick(done)
    network.eval()


def predict(
    forward: Callable[[list[int]], tuple[Any, Array]], lengths: Array, shape: tuple[int, int]
) -> Array:
    """`forward` gives a batch's scores and the tokens that they are for."""
    scores = np.zeros(shape, np.float32)
    on_gpu = DEVICE == "cuda"
    with torch.inference_mode(), torch.autocast("cuda", torch.bfloat16, enabled=on_gpu):
        for batch in by_length(lengths, 16_384 if on_gpu else 2048):
            found, tokens = forward(batch)
            scores[tokens] = found.float().cpu().numpy()
    return scores


def save_weights(network: Any) -> Part:
    state = network.state_dict().items()
    return {_PREFIX + k: (v.half() if v.is_floating_point() else v).cpu().numpy() for k, v in state}


def load_weights(network: Any, part: Part) -> None:
    saved = {k.removeprefix(_PREFIX): tensor(v) for k, v in part.items() if k.startswith(_PREFIX)}
    try:
        network.load_state_dict(saved)
    except RuntimeError as error:
        raise ValueError(str(error)[:200]) from None
    network.eval()
