name: pinner
description: Fails if a reference floats, or if the files and pinner.lock.json disagree.
branding:
  icon: anchor
  color: blue

inputs:
  path:
    description: The folder to check.
    default: .
  base:
    description: A commit whose policy applies as well. The default is the base of the pull request or the merge queue.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}

runs:
  using: composite
  steps:
    # The runner's own Node builds and runs pinner, so the job's PATH stays as it is.
    - name: Build pinner
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        npm ci --include=dev --ignore-scripts --no-audit --no-fund
        node scripts/build.mjs --no-types
    - name: Fetch the base commit
      shell: bash
      working-directory: ${{ inputs.path }}
      env:
        PINNER_BASE: ${{ inputs.base }}
      run: |
        if [ -n "$PINNER_BASE" ] && ! git cat-file -e "$PINNER_BASE^{commit}" 2>/dev/null; then
          git fetch --quiet --no-tags --depth=1 origin -- "$PINNER_BASE"
        fi
    - name: Check the pins
      shell: bash
      working-directory: ${{ inputs.path }}
      env:
        PINNER_BASE: ${{ inputs.base }}
      run: |
        pinner="$GITHUB_ACTION_PATH/packages/pinner-core/bin/pinner.js"
        node "$pinner" check --format markdown >> "$GITHUB_STEP_SUMMARY" 2>/dev/null || true
        node "$pinner" check --format github
