- id: pinner-check
  name: pinner check
  description: Fails if a reference floats, or if the files and pinner.lock.json disagree. It asks no host.
  language: node
  entry: pinner check --tracked-only
  # Any file can change the result, and so can a deleted one, which pre-commit would not pass.
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: 3.2.0
