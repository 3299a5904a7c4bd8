"""Fits and judges the variants of a sensitivity analysis."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass

from leaffit.errors import UserError
from leaffit.messages import format_count, format_values, require_known_names
from leaffit.report.builders.run_status import list_incomplete_runs
from leaffit.report.sensitivity.judging import ClaimEvaluator, Claims, drop_dataset
from leaffit.report.sensitivity.summary import (
    DESIGN_FACTOR,
    LEAVE_OUT_FACTOR,
    RULE_FACTOR,
    SensitivityMetadata,
    SensitivityRow,
)
from leaffit.runner.config.request import Request
from leaffit.runner.config.sensitivity import SensitivityConfig, create_base_request
from leaffit.runner.execution.result_collection import collect_results
from leaffit.runner.execution.scheduler import Scheduler
from leaffit.runner.planning.experiments import get_experiment_directory
from leaffit.runner.planning.plan import Plan
from leaffit.runner.planning.variants import DesignPlan, plan_designs
from leaffit.store.manifest import find_changed_datasets
from leaffit.store.results import Results, read_results, round_results

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _StoredExperiment:
    evaluator: ClaimEvaluator
    results: Results
    claims: Claims


class SensitivityAnalysis:
    """Judges the claims of `experiments` in every variant. Only the job cache is written.

    Parameters
    ----------
    request : Request
        The command's request, which gives the output directory and the user's configs.
    config : SensitivityConfig
        The designs and factors.
    experiments : list of str
        The experiments to analyse, whose results the base suite must have stored.
    scheduler : Scheduler
        Runs the jobs of the refitted variants.

    Attributes
    ----------
    rows : list of SensitivityRow
        The verdicts, once `judge_variants` has returned.
    errors : list of str
        Why a variant has no verdict, or an untestable one.
    """

    def __init__(
        self, request: Request, config: SensitivityConfig, experiments: list[str], scheduler: Scheduler
    ) -> None:
        self._request, self._config, self._scheduler = request, config, scheduler
        self.rows: list[SensitivityRow] = []
        self.errors: list[str] = []
        base_request = create_base_request(request, config)
        self._experiments = {
            name: stored for name in experiments if (stored := self._load_experiment(base_request, name))
        }
        if not self._experiments:
            raise UserError(f"no script of {format_values(experiments)} has a claim to analyse")
        self._claims = {
            key: claim for item in self._experiments.values() for key, claim in item.claims.items()
        }
        for factor, value, variant in config.list_variants() if experiments == config.experiments else ():
            claim_ids = [*variant.claims, *variant.claims.values()]
            require_known_names(
                "claim", claim_ids, self._claims, f"suite.sensitivity.factors.{factor}.{value}"
            )
        self._designs = plan_designs(base_request, config, experiments)
        for design in self._designs:
            self._validate_design(design)

    def judge_variants(self) -> None:
        """Run the missing jobs, and fill `rows` and `errors`."""
        plans = [plan for design in self._designs for plan in (design.reference, *design.variants.values())]
        self._scheduler.submit_runs([plan.runs for plan in plans])
        for name, experiment in self._experiments.items():  # While the workers fit.
            self._judge_stored_scores(name, experiment)
        self._add_substituted_claims()
        for design in self._designs:
            with self._record_script_error(f"design {design.name}"):
                self._judge_design(design)
        factors = [DESIGN_FACTOR, *self._config.factors, LEAVE_OUT_FACTOR, RULE_FACTOR]
        self.rows.sort(key=lambda row: factors.index(row.factor))

    def get_metadata(self) -> SensitivityMetadata:
        """Return the base suite's verdicts, and the overrides of each design and variant."""
        return {
            "claims": {key: (claim["verdict"], claim["effect"]) for key, claim in self._claims.items()},
            "designs": {design.name: design.config.overrides for design in self._designs},
            "factors": {
                factor: {value: asdict(variant) for value, variant in values.items()}
                for factor, values in self._config.factors.items()
            },
        }

    def _load_experiment(self, base_request: Request, name: str) -> _StoredExperiment | None:
        directory = get_experiment_directory(base_request, name)
        command = f"`leaffit reproduce suite={self._config.base_suite}`"
        if not directory.is_dir():
            raise UserError(f"{directory} holds no results to vary; run {command} with this output= first")
        script = base_request.config_repository.find_report_script(name)
        if script is None:
            return None
        evaluator, results = ClaimEvaluator(script), read_results(directory)
        if list_incomplete_runs(results):
            log.warning("%s has incomplete runs; %s completes them", directory, command)
        claims = evaluator.judge_results(results)
        return _StoredExperiment(evaluator, results, claims) if claims else None

    def _validate_design(self, design: DesignPlan) -> None:
        experiment = self._experiments.get(design.config.experiment)
        context = f"suite.sensitivity.designs.{design.name}"
        require_known_names("claim", design.config.claims, experiment.claims if experiment else [], context)
        fingerprints = {run.names: run.dataset.fingerprint for run in design.reference.runs}
        if experiment and (changed := find_changed_datasets(experiment.results.manifest, fingerprints)):
            raise UserError(
                f"{context}: the values of {format_values(changed)} differ from those of the stored "
                f"results of {design.config.experiment}; check LEAFFIT_DATA and the design's overrides"
            )

    def _judge_stored_scores(self, name: str, experiment: _StoredExperiment) -> None:
        for claim in experiment.claims.values():
            verdict = claim["earlier_verdict"]
            if verdict and {verdict, claim["verdict"]} != {"untestable"}:
                row = SensitivityRow.from_claim(claim, RULE_FACTOR, "earlier")
                self.rows.append(row._replace(verdict=verdict))
        testable_claims, datasets = (
            _select_testable(experiment.claims),
            experiment.results.manifest["datasets"],
        )
        for dataset in datasets if testable_claims and len(datasets) > 1 else ():
            with self._record_script_error(f"{name} without {dataset}"):
                variant = drop_dataset(experiment.results, dataset)
                claims = experiment.evaluator.judge_variant(experiment.results, testable_claims, variant)
                # A claim that has no effect size without this data set is about this data set.
                remaining_claims = {key: claim for key, claim in claims.items() if claim["effect"]}
                self._add_rows(remaining_claims | _select_testable(claims), LEAVE_OUT_FACTOR, dataset)

    def _add_substituted_claims(self) -> None:
        for factor, value, variant in self._config.list_variants():
            for key, substitute in variant.claims.items():
                if {key, substitute} <= self._claims.keys():
                    row = SensitivityRow.from_claim(self._claims[substitute], factor, value)
                    self.rows.append(row._replace(id=key))

    def _judge_design(self, design: DesignPlan) -> None:
        experiment = self._experiments[design.config.experiment]
        stored_claims = _select_testable({key: experiment.claims[key] for key in design.config.claims})
        reference = self._collect_results(design.reference, f"design {design.name}")
        claims = {
            key: claim
            for key, claim in experiment.evaluator.judge_results(reference).items()
            if key in stored_claims
        }
        testable_claims = _select_testable(claims)
        for key in claims.keys() - testable_claims.keys():
            self.errors.append(f"design {design.name} cannot test {key}: {claims[key]['evidence']}")
        if design.config.overrides:
            reduced_claims = experiment.evaluator.judge_variant(experiment.results, stored_claims, reference)
            self._add_rows(reduced_claims, DESIGN_FACTOR, "reduced")
        for (factor, value), plan in design.variants.items():
            description = f"design {design.name} with {factor}={value}"
            variant = self._collect_results(plan, description)
            with self._record_script_error(description):
                self._add_rows(
                    experiment.evaluator.judge_variant(reference, testable_claims, variant), factor, value
                )

    def _collect_results(self, plan: Plan, description: str) -> Results:
        results = round_results(collect_results(plan, self._scheduler, self._request))
        if len(results.failures):
            self.errors.append(f"{format_count(len(results.failures), 'job')} failed in {description}")
        return results

    def _add_rows(self, claims: Claims, factor: str, value: str) -> None:
        self.rows += [SensitivityRow.from_claim(claim, factor, value) for claim in claims.values()]

    @contextmanager
    def _record_script_error(self, description: str) -> Iterator[None]:
        """Continue with the other variants if the experiment's script raises on one."""
        try:
            yield
        except (UserError, OSError):
            raise
        except Exception as error:
            log.exception("cannot judge %s", description)
            self.errors.append(f"cannot judge {description}: {error!r}")


def _select_testable(claims: Claims) -> Claims:
    return {key: claim for key, claim in claims.items() if claim["verdict"] != "untestable"}
