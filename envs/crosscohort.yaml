channels:
  - conda-forge
dependencies:
  - python>=3.11
  - anndata>=0.12
  - filelock>=3.16
  - jinja2>=3.1
  - matplotlib-base>=3.9
  - numpy>=2.0
  - polars>=2.2
  - python-isal>=1.7
  - requests>=2.32
  - rich>=13
  - scipy>=1.13
  - urllib3>=2
  - xopen>=2
