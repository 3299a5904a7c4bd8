from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[1]
STAGES = yaml.safe_load((ROOT / "dvc.yaml").read_text())["stages"]


@pytest.mark.parametrize("name", STAGES)
def test_stage_depends_on_every_source_file_that_it_can_run(name):
    dependencies = [ROOT / path for path in STAGES[name].get("do", STAGES[name])["deps"]]
    sources = set((ROOT / "src").rglob("*.py"))
    if name in ("run", "tabular_run"):
        sources -= set((ROOT / "src" / "leaffit" / "report").rglob("*.py"))
    assert not [source for source in sources if not any(map(source.is_relative_to, dependencies))]
