# The rules, for the pre-commit framework. Not for a live vault: see docs/writing.md.
- id: vaultsync
  name: vaultsync rules
  description: Judges what the staged changes add to a vault.
  entry: python -P -m vaultsync.hook
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
- id: vaultsync-all
  name: vaultsync rules, on every note
  description: Judges the whole vault, its past included. For CI, where nothing is staged.
  entry: vaultsync -C . check --all
  language: python
  pass_filenames: false
  always_run: true
  stages: [manual]
  minimum_pre_commit_version: "3.2.0"
