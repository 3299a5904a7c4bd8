"""A user's own estimator, which keeps a log of its fits and misbehaves on request."""

import os
import signal
import time
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from toy_helpers import centre


class Shifted(RegressorMixin, BaseEstimator):
    def __init__(self, shift=0.0, scale=1.0, pause=0.0, fault=None):
        self.shift, self.scale, self.pause, self.fault = shift, scale, pause, fault

    def fit(self, X, y):
        with Path("fits.log").open("a") as log:
            print(os.getpid(), file=log)
        time.sleep(self.pause)
        if Path("faulty").exists():
            if self.fault == "raise":
                raise RuntimeError("out of luck")
            if self.fault == "die":
                os.kill(os.getpid(), signal.SIGKILL)
            if self.fault == "hang":
                time.sleep(600)
        self.value_ = centre(y) * self.scale + self.shift
        return self

    def predict(self, X):
        return np.full(len(X), self.value_)
