"""The progress bar of boosting."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Called after each round with the mean validation loss, or None if the round was not validated.
RoundCallback = Callable[[float | None], None]


@contextmanager
def track_rounds(verbose: int, round_count: int | None) -> Iterator[RoundCallback]:
    """Yield a callback that advances a bar on stderr if `verbose`. `round_count` is None if unknown."""
    if not verbose:  # Even a disabled tqdm starts a thread and creates a process lock.
        yield lambda validation_loss: None
        return
    from tqdm.auto import tqdm

    with tqdm(total=round_count, desc="Boosting", unit=" rounds") as progress_bar:

        def report_round(validation_loss: float | None) -> None:
            if validation_loss is not None:
                progress_bar.set_postfix(validation_loss=f"{validation_loss:.5g}", refresh=False)
            progress_bar.update()

        yield report_round
