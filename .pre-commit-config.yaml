# For working on vaultsync itself. Each hook runs one of the linters that .ci/run runs.
repos:
  - repo: local
    hooks:
      - id: ruff
        name: ruff check
        entry: python3 scripts/dev.py lint ruff
        language: system
        pass_filenames: false
        files: \.py$|^pyproject\.toml$
      - id: format
        name: ruff format
        entry: python3 scripts/dev.py lint format
        language: system
        pass_filenames: false
        files: \.py$|^pyproject\.toml$
      - id: mypy
        name: mypy
        entry: python3 scripts/dev.py lint mypy
        language: system
        pass_filenames: false
        files: \.py$|^pyproject\.toml$
      - id: imports
        name: import-linter
        entry: python3 scripts/dev.py lint imports
        language: system
        pass_filenames: false
        files: \.py$|^pyproject\.toml$
      - id: reference
        name: CLI and Python references are current
        entry: python3 scripts/dev.py lint reference
        language: system
        pass_filenames: false
        files: \.py$|^pyproject\.toml$|^docs/
