"""A progress bar on a terminal, or periodic log lines otherwise."""

import logging
import sys
import time
from threading import Lock

from tqdm import tqdm

log = logging.getLogger(__name__)
_LOG_INTERVAL_SECONDS = 10


class Progress:
    """Thread-safe progress counter. Shows nothing before the first `advance`."""

    def __init__(self, unit: str, total: int = 0) -> None:
        self.total, self._unit, self._completed_count = total, unit, 0
        self._bar: tqdm | None = None
        self._last_log_time = time.monotonic()
        self._lock = Lock()

    def advance(self) -> None:
        with self._lock:
            self._completed_count += 1
            if sys.stderr.isatty():
                if self._bar is None:
                    self._bar = tqdm(
                        initial=self._completed_count - 1,
                        total=self.total,
                        unit=self._unit,
                        smoothing=0,
                        leave=False,
                    )
                self._bar.total = self.total
                self._bar.update()
            elif time.monotonic() - self._last_log_time > _LOG_INTERVAL_SECONDS:
                self._last_log_time = time.monotonic()
                log.info("%d of %d %ss done", self._completed_count, self.total, self._unit)

    def close(self) -> None:
        with self._lock:
            if self._bar is not None:
                self._bar.close()
