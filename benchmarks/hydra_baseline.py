"""The usual way to sweep: Hydra's multirun, with one MLflow call for each value."""

import hydra
import mlflow
from sklearn.datasets import make_friedman1
from sklearn.dummy import DummyRegressor
from sklearn.model_selection import cross_validate

X, y = make_friedman1(400, noise=1.0, random_state=0)
SCORING = {"rmse": "neg_root_mean_squared_error", "mae": "neg_mean_absolute_error", "r2": "r2"}


@hydra.main(version_base="1.3")
def main(config) -> None:
    mlflow.set_tracking_uri("sqlite:///mlflow.db")
    mlflow.set_experiment("sweep")
    model = DummyRegressor(strategy="constant", constant=config.constant)
    parameters = model.get_params() | {
        "dataset": "friedman1",
        "rows": 400,
        "noise": 1.0,
        "folds": 5,
        "seed": 0,
    }
    with mlflow.start_run():
        for name, value in parameters.items():
            mlflow.log_param(name, value)
        for name, values in cross_validate(model, X, y, cv=5, scoring=SCORING).items():
            mlflow.log_metric(name, values.mean())
            for fold, value in enumerate(values):
                mlflow.log_metric(f"fold/{name}", value, step=fold)
        mlflow.log_dict(parameters, "config.yaml")


if __name__ == "__main__":
    main()
