# `dvc repro` runs the paper, robustness and tabular suites by stage.
# Git holds the results, so there is no cache or remote.
# `persist` stops DVC from deleting committed results before a stage that may then fail for want of data.
# Stages that fit depend on the source without report/, so that editing a report refits nothing.
# conf/dataset stands for the data, which it identifies by id or checksum, and constraints.txt for the libraries.
vars:
  - conf/suite/paper.yaml

stages:
  run:
    foreach: ${experiments}
    do:
      cmd: leaffit run experiment=${item} report=false
      deps:
        - constraints.txt
        - conf/config.yaml
        - conf/dataset
        - conf/execution
        - conf/experiment/${item}.yaml
        - conf/method
        - conf/protocol
        - conf/suite/paper.yaml
        - src/leaffit/__init__.py
        - src/leaffit/__main__.py
        - src/leaffit/cache_directory.py
        - src/leaffit/cli
        - src/leaffit/conversion
        - src/leaffit/data
        - src/leaffit/errors.py
        - src/leaffit/evaluation
        - src/leaffit/kernels
        - src/leaffit/messages.py
        - src/leaffit/models
        - src/leaffit/pickling.py
        - src/leaffit/probes
        - src/leaffit/released_paths.py
        - src/leaffit/runner
        - src/leaffit/store
        - src/leaffit/tracking
        - src/leaffit/report/builders/paper_fingerprints.json
      outs:
        - results/paper/${item}/scores.csv: &in_git {cache: false, persist: true}
        - results/paper/${item}/timings.csv: *in_git
        - results/paper/${item}/failures.csv: *in_git
        - results/paper/${item}/manifest.json: *in_git

  report:
    foreach: ${experiments}
    do:
      cmd: leaffit report experiment=${item}
      deps:
        - constraints.txt
        - conf/config.yaml
        - conf/suite/paper.yaml
        - experiments/${item}.py
        - src/leaffit
        - results/paper/${item}/scores.csv
        - results/paper/${item}/timings.csv
        - results/paper/${item}/failures.csv
        - results/paper/${item}/manifest.json
      outs:
        - results/paper/${item}/tables: *in_git
        - results/paper/${item}/figures: *in_git
        - results/paper/${item}/report.json: *in_git

  robustness:
    cmd: leaffit reproduce suite=robustness
    deps:
      - constraints.txt
      - conf/config.yaml
      - conf/dataset
      - conf/execution
      - conf/experiment
      - conf/method
      - conf/protocol
      - conf/suite/paper.yaml
      - conf/suite/robustness.yaml
      - experiments
      - src/leaffit
      - results/paper/linear_regression
      - results/paper/split_curves
      - results/paper/model_trees
      - results/paper/composites
      - results/paper/text_linear
      - results/paper/text_transductive
      - results/paper/text_composites
      - results/paper/uci_classification
      - results/paper/ensembles
      - results/paper/clustering
      - results/paper/peers
    outs:
      - results/robustness/sensitivity.csv: *in_git
      - results/robustness/sensitivity.json: *in_git
      - results/robustness/sensitivity.png: *in_git
      - results/robustness/sensitivity.pdf: *in_git

  summary:
    cmd: leaffit report suite=paper
    deps:
      - constraints.txt
      - conf/config.yaml
      - conf/suite/paper.yaml
      - experiments
      - src/leaffit
      - results/paper/linear_regression
      - results/paper/split_curves
      - results/paper/model_trees
      - results/paper/composites
      - results/paper/text_linear
      - results/paper/text_transductive
      - results/paper/text_composites
      - results/paper/uci_classification
      - results/paper/ensembles
      - results/paper/clustering
      - results/paper/peers
      - results/robustness/sensitivity.csv
      - results/robustness/sensitivity.json
      - results/robustness/sensitivity.png
    outs:
      - results/paper/claims.csv: *in_git
      - results/paper/README.md: *in_git
      - results/paper/index.html: *in_git
      - results/paper/effects.svg: *in_git

  tabular_run:
    cmd: leaffit reproduce suite=tabular report=false
    deps:
      - constraints.txt
      - conf/config.yaml
      - conf/dataset
      - conf/execution
      - conf/experiment/modern_tables.yaml
      - conf/method
      - conf/protocol
      - conf/suite/tabular.yaml
      - src/leaffit/__init__.py
      - src/leaffit/__main__.py
      - src/leaffit/cache_directory.py
      - src/leaffit/cli
      - src/leaffit/conversion
      - src/leaffit/data
      - src/leaffit/errors.py
      - src/leaffit/evaluation
      - src/leaffit/kernels
      - src/leaffit/messages.py
      - src/leaffit/models
      - src/leaffit/pickling.py
      - src/leaffit/probes
      - src/leaffit/released_paths.py
      - src/leaffit/runner
      - src/leaffit/store
      - src/leaffit/tracking
      - src/leaffit/report/builders/paper_fingerprints.json
    outs:
      - results/tabular/modern_tables/scores.csv: *in_git
      - results/tabular/modern_tables/timings.csv: *in_git
      - results/tabular/modern_tables/failures.csv: *in_git
      - results/tabular/modern_tables/manifest.json: *in_git

  tabular_report:
    cmd: leaffit report suite=tabular
    deps:
      - constraints.txt
      - conf/config.yaml
      - conf/suite/tabular.yaml
      - experiments/modern_tables.py
      - src/leaffit
      - results/tabular/modern_tables/scores.csv
      - results/tabular/modern_tables/timings.csv
      - results/tabular/modern_tables/failures.csv
      - results/tabular/modern_tables/manifest.json
    outs:
      - results/tabular/modern_tables/tables: *in_git
      - results/tabular/modern_tables/figures: *in_git
      - results/tabular/modern_tables/report.json: *in_git
      - results/tabular/claims.csv: *in_git
      - results/tabular/README.md: *in_git
      - results/tabular/index.html: *in_git
