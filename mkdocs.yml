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
