site_name: shrinkstats
use_directory_urls: false
hooks:
  - scripts/site_hooks.py
theme:
  name: readthedocs
  highlightjs: false
  navigation_depth: 3
markdown_extensions:
  - tables
  - pymdownx.highlight: {noclasses: true}
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_options: {warnings: false}
            docstring_section_style: list
            extensions: [scripts/site_hooks.py:SplicedDocstrings]
            filters: ["!^_", "^__call__$", "^__getitem__$"]
            heading_level: 3
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
validation:
  anchors: warn
  omitted_files: warn
  unrecognized_links: warn
nav:
  - Start: README.md
  - Basics:
      - docs/choosing.md
      - docs/formulas.md
      - docs/tables.md
      - docs/gaps.md
      - docs/reports.md
      - docs/migrating.md
  - Trusting a fit:
      - docs/validation.md
      - docs/comparison.md
      - docs/inference.md
      - docs/prediction.md
      - docs/outliers.md
      - docs/saving.md
  - Spectra:
      - docs/pretreatments.md
      - docs/pca.md
      - docs/opls.md
      - docs/transfer.md
  - Methods:
      - docs/priors.md
      - docs/sparse.md
      - docs/penalties.md
      - docs/families.md
      - docs/continuum.md
      - docs/several-responses.md
      - docs/classification.md
      - docs/cointegration.md
      - docs/dask.md
  - Vignettes:
      - vignettes/README.md
      - vignettes/quick_start.md
      - vignettes/ridge_posterior.md
      - vignettes/effects_and_inference.md
      - vignettes/nir_calibration.md
      - vignettes/qsar_outliers.md
      - vignettes/lasso_and_subsets.md
      - vignettes/events_and_counts.md
      - vignettes/how_methods_relate.md
      - vignettes/responses_and_cointegration.md
  - Reference:
      - docs/api.md
      - docs/definitions.md
      - docs/performance.md
      - docs/file-format.md
      - docs/architecture.md
      - CHANGELOG.md
