site_name: leaffit
use_directory_urls: false # so that the site opens without a server
hooks: [docs/mkdocs_hooks.py]
exclude_docs: |
  *.py
  __pycache__/
watch: [README.md, CHANGELOG.md, src]

theme:
  name: readthedocs
  highlightjs: false # it loads from a CDN
  navigation_depth: 2
extra_css: [docs/site.css]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - toc: {permalink: true}
  - pymdownx.highlight: {noclasses: true}
  - pymdownx.superfences

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            heading_level: 3
            inherited_members: true
            filters:
              - ^(fit|apply|decision_function|(staged_)?predict(_proba)?|uses_histograms|get_word_contributions|get_top_words)$
              - ^(contributions|equations|plot|to_text|to_formulas|to_sql)$
            show_root_toc_entry: false
            show_bases: false
            show_source: false

# Paths are relative to the repository; see docs/mkdocs_hooks.py.
nav:
  - Overview: README.md
  - Guides:
      - docs/reproducing.md
      - docs/sweeps.md
      - docs/mlflow.md
      - docs/your-data.md
      - docs/extending.md
      - docs/fit-and-predict.md
      - docs/clusters.md
  - Estimators:
      - docs/api.md
      - docs/losses.md
      - docs/monotonic.md
      - docs/classification-tree.md
      - docs/text.md
      - docs/inspecting.md
      - docs/models.md
  - Reference:
      - docs/parameters.md
      - docs/commands.md
      - docs/evaluation.md
      - docs/data.md
      - docs/reports.md
      - docs/stored-formats.md
  - Methods and results:
      - docs/methods.md
      - docs/claims.md
      - docs/robustness.md
      - docs/benchmarks.md
      - docs/tabular.md
  - Development:
      - docs/architecture.md
      - CHANGELOG.md
