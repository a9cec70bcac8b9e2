"""The seeded percentile bootstrap of `kya.score-card/v1`, which resamples whole items."""

import struct
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from ....ledger.format.canonical import sha256, utf16
from ....ledger.format.progress import Progress, no_progress
from .forms import BootstrappedScore

_WORDS = 2**32
_WARM_UP = 12
_BLOCK = 1024


def generator(seed: str) -> Iterator[int]:
    """Return the endless 32-bit outputs of sfc32, seeded as KYA seeds it."""
    # JavaScript encodes a lone surrogate as U+FFFD.
    text = utf16(f"kya.score.seed/v1\n{seed}").decode("utf-16-be", "replace")
    blocks = _sfc32(*struct.unpack(">4I", sha256(text.encode())[:16]))
    return islice(chain.from_iterable(blocks), _WARM_UP, None)


def _sfc32(a: int, b: int, c: int, counter: int) -> Iterator[list[int]]:
    """Yield outputs in blocks. The largest card takes 80 million steps, so each operation counts.

    The counter is never reduced, since it only enters a sum that is. Multiplying by 2^32 + 1
    sets two copies of a word side by side, which turns the rotation into one shift.
    """
    while True:
        block = []
        for d in range(counter + 1, counter + 1 + _BLOCK):
            output = (a + b + d) & 0xFFFFFFFF
            a = b ^ (b >> 9)
            b = (9 * c) & 0xFFFFFFFF
            c = ((c * 0x100000001 >> 11) + output) & 0xFFFFFFFF
            block.append(output)
        counter += _BLOCK
        yield block


def resampled_sums(counts: Sequence[int], outputs: Iterator[int]) -> Iterator[int]:
    """Yield, without end, the sum of as many draws from `counts` as it has entries."""
    size = len(counts)
    limit = _WORDS // size * size  # higher outputs would favour the first items
    while True:
        picks: list[int] = []
        while wanted := size - len(picks):
            picks += [counts[word % size] for word in islice(outputs, wanted) if word < limit]
        yield sum(picks)


def aggregate(
    counts: Sequence[int], repeats: int, seed: str, resamples: int, progress: Progress = no_progress
) -> BootstrappedScore:
    """Score per-item pass counts out of 1000, with the middle 95% of the resampled scores."""
    low = high = passes = sum(counts)
    if min(counts) != max(counts):  # otherwise every resample has that same sum
        sums = []
        for total in islice(resampled_sums(counts, generator(seed)), resamples):
            sums.append(total)
            progress(len(counts))
        sums.sort()
        tail = resamples * 25 // 1000
        low, high = sums[tail], sums[-1 - tail]
    results = len(counts) * repeats
    return {
        "items": len(counts),
        "repeats": repeats,
        "score": 1000 * passes // results,
        "ci95": {"low": 1000 * low // results, "high": 1000 * high // results},
        "resamples": resamples,
    }
