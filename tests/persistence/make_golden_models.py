"""Write data/format_N.tar.xz: model files and pickles of the current format version N.

Run it once for a new version, and keep the archives of earlier versions. The models are those of
released_output.tar.xz, whose expected outputs the tests reuse.
"""

import io
import json
import pickle
import tarfile
import tempfile
from pathlib import Path

import pandas as pd

import leaffit
from leaffit.conversion.model import ConvertingModel
from leaffit.evaluation.neutral_names import NeutralNameEncoder
from leaffit.models.persistence.schema import FORMAT_VERSION

DATA_DIRECTORY = Path(__file__).parent / "data"
PICKLED_METHODS = ("m5p", "sblr")


def iter_files(directory):
    for run_id, entry in json.loads((directory / "expected.json").read_text()).items():
        source = directory / f"results/.mlflow/artifacts/{run_id}/artifacts/model/model.skops"
        model = leaffit.load_model(source, trusted=["sklearn.tree._tree.Tree"])
        if entry["method"] == "plr":
            model = ConvertingModel(model, model.column_specs_)
        leaffit.save_model(model, directory / "model.leaffit")
        yield f"{run_id}.leaffit", (directory / "model.leaffit").read_bytes()
        if entry["method"] in PICKLED_METHODS:
            yield f"{run_id}.pickle", pickle.dumps(model)
    encoder = NeutralNameEncoder().fit(pd.DataFrame({"site": pd.Categorical(["east", "west"])}))
    leaffit.save_model(encoder, directory / "model.leaffit")
    yield "neutral_names.encoder", (directory / "model.leaffit").read_bytes()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        with tarfile.open(DATA_DIRECTORY / "released_output.tar.xz") as released:
            released.extractall(scratch, filter="data")
        with tarfile.open(DATA_DIRECTORY / f"format_{FORMAT_VERSION}.tar.xz", "x:xz") as archive:
            for name, content in iter_files(Path(scratch)):
                member = tarfile.TarInfo(name)
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
