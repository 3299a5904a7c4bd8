"""Counter-based random numbers: pure functions of a node's seed, independent of the build order."""

import numpy as np

from leaffit.kernels.trees import inlined, kernel


@inlined
def splitmix64(seed: np.uint64, salt: int) -> np.uint64:
    """Derive a seed from `seed` and `salt` with the SplitMix64 finalizer (Steele, Lea and Flood, 2014)."""
    z = seed + np.uint64(salt + 1) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@inlined
def draw_uniform(seed: np.uint64, salt: int) -> float:
    """Return a float in [0, 1) determined by `seed` and `salt`."""
    return float(splitmix64(seed, salt) >> np.uint64(11)) * 2.0**-53


@kernel
def add_rank_hashes(values: np.ndarray, rows: np.ndarray, seed: np.uint64, hashes: np.ndarray) -> None:
    """Add a hash of each row's rank in `values` to `hashes`. `rows` must be sorted by `values`."""
    rank, previous = 0, -np.inf
    for row in rows:
        rank += values[row] > previous
        previous = values[row]
        hashes[row] += splitmix64(seed, rank)
