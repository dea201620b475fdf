name: holdfast
description: Check the links in a repository without being throttled
branding:
  icon: link
  color: blue

inputs:
  paths:
    description: Files, folders, globs and URLs to check, one a line
    default: .
  changed-since:
    description: Check only the links added or broken since this git ref; the checkout needs fetch-depth 0
    default: ""
  args:
    description: More arguments for holdfast check, one a line, such as --exclude=example.org or --render=never
    default: ""
  token:
    description: A token for github.com, with which its API is asked about links; an Enterprise Server's own is not used
    default: ${{ github.server_url == 'https://github.com' && github.token || '' }}
  store-key:
    description: Jobs with the same key share a store
    default: links

outputs:
  status:
    description: 0 if nothing is dead, 1 if something is, 2 if the job could not be done
    value: ${{ steps.check.outputs.status }}

runs:
  using: composite
  steps:
    - id: keys
      name: Name the caches
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        # hashFiles sees only the workspace, and this checkout is outside it.
        sources=$(find . -name .git -prune -o -type f -print0 | LC_ALL=C sort -z | xargs -0 cat | git hash-object --stdin)
        echo "sources=$sources" >> "$GITHUB_OUTPUT"
        # A saved cache cannot be replaced, so each use of the action saves under a new key.
        echo "unique=$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT-$RANDOM$RANDOM" >> "$GITHUB_OUTPUT"

    - id: program
      name: Restore holdfast
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/holdfast/bin
        key: holdfast-program-${{ runner.os }}-${{ runner.arch }}-${{ steps.keys.outputs.sources }}

    - name: Set up Go
      if: steps.program.outputs.cache-hit != 'true'
      uses: actions/setup-go@v6
      with:
        go-version: "1.26"
        cache: false

    - id: build
      name: Build holdfast
      if: steps.program.outputs.cache-hit != 'true'
      shell: bash
      env:
        CGO_ENABLED: "0"
        GOWORK: "off"
      run: go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -o "$RUNNER_TEMP/holdfast/bin/" ./cmd/holdfast

    - name: Save holdfast
      if: steps.program.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/holdfast/bin
        key: ${{ steps.program.outputs.cache-primary-key }}

    # The store is outside the workspace, where a pull request cannot put one of its own.
    - id: store
      name: Restore the store
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/holdfast/store
        key: holdfast-store-${{ inputs.store-key }}--${{ steps.keys.outputs.unique }}
        restore-keys: holdfast-store-${{ inputs.store-key }}--

    - id: check
      name: Check the links
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        # On an Enterprise Server, holdfast reads only this one.
        GITHUB_COM_TOKEN: ${{ inputs.token }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_CHANGED_SINCE: ${{ inputs.changed-since }}
        INPUT_ARGS: ${{ inputs.args }}
      run: |
        args=(check --format=github --store="$RUNNER_TEMP/holdfast/store")
        if [[ $INPUT_CHANGED_SINCE ]]; then args+=(--changed-since="$INPUT_CHANGED_SINCE"); fi
        while read -r line; do
          if [[ $line ]]; then args+=("$line"); fi
        done <<< "${INPUT_ARGS//$'\r'/}"$'\n--\n'"${INPUT_PATHS//$'\r'/}"
        status=0
        "$RUNNER_TEMP/holdfast/bin/holdfast" "${args[@]}" || status=$?
        echo "status=$status" >> "$GITHUB_OUTPUT"
        exit "$status"

    # Without this, the run after a failed one would not know which hosts to leave alone.
    - id: save
      name: Save the store
      if: always() && steps.store.outcome == 'success'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/holdfast/store
        key: ${{ steps.store.outputs.cache-primary-key }}
