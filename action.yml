name: Squad Tower
description: Lanes, conflict forecasts, requests between squads and branch cleanup for teams of coding agents, with no server.
branding:
  icon: radio
  color: blue

# Defaults are applied by src/entrypoints/action/inputs.ts, since some depend on the command.
inputs:
  command:
    description: reconcile (the default), respond, sweep or watch.
  github-token:
    description: The token for this repository.
    default: ${{ github.token }}
  cross-repo-token:
    description: A token for other repositories, to file requests, relay answers and read subscriptions there.
  dry-run:
    description: true to write nothing. The default is true for sweep, and false otherwise.
  issue:
    description: For respond, the number of the request. The default is the issue of the event.
  response:
    description: For respond, the answer in Markdown.
  response-file:
    description: For respond, a file in the workspace that holds the answer.
  close:
    description: For respond, true to close the request as completed. The default is false.

outputs:
  writes:
    description: reconcile and respond. How many writes were made.
    value: ${{ steps.run.outputs.writes }}
  planned:
    description: reconcile and respond. How many writes a dry run would have made.
    value: ${{ steps.run.outputs.planned }}
  refused:
    description: reconcile and respond. How many writes the token was not allowed to make.
    value: ${{ steps.run.outputs.refused }}
  again:
    description: true if work is left for the next run.
    value: ${{ steps.run.outputs.again }}
  answer-url:
    description: respond. The address of the answer.
    value: ${{ steps.run.outputs.answer-url }}
  deleted:
    description: sweep. A JSON array of the branches that were deleted.
    value: ${{ steps.run.outputs.deleted }}
  deletable:
    description: sweep. A JSON array of the branches that may be deleted and are still there.
    value: ${{ steps.run.outputs.deletable }}
  stale:
    description: sweep. A JSON array of the stale branches that are still there.
    value: ${{ steps.run.outputs.stale }}
  findings:
    description: watch. How many advisories and news items are new.
    value: ${{ steps.run.outputs.findings }}

runs:
  using: composite
  steps:
    - uses: actions/setup-node@a0853c24544627f65ddf259abe73b1d18a591444 # v5.0.0
      with:
        node-version: '24'
        # It would look for the lockfile of the repository that uses the Action.
        package-manager-cache: false

    - name: Locate the build
      id: build
      shell: bash
      run: node "$GITHUB_ACTION_PATH/scripts/action/locate.mjs"

    - uses: actions/cache@caa296126883cff596d87d8935842f9db880ef25 # v5.1.0
      with:
        key: ${{ steps.build.outputs.key }}
        path: ${{ steps.build.outputs.folder }}

    - name: Install and build
      shell: bash
      env:
        TOWER_BUILD: ${{ steps.build.outputs.folder }}
      run: |
        if [ -f "$TOWER_BUILD/complete" ]; then exit 0; fi
        node "$GITHUB_ACTION_PATH/scripts/action/stage.mjs"
        cd "$TOWER_BUILD"
        npm ci --include=dev --ignore-scripts --prefer-offline --no-audit --no-fund
        npm run --silent build -- --noCheck --declaration false
        touch complete

    - name: Run Squad Tower
      id: run
      shell: bash
      env:
        TOWER_BUILD: ${{ steps.build.outputs.folder }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_GITHUB-TOKEN: ${{ inputs.github-token }}
        INPUT_CROSS-REPO-TOKEN: ${{ inputs.cross-repo-token }}
        INPUT_DRY-RUN: ${{ inputs.dry-run }}
        INPUT_ISSUE: ${{ inputs.issue }}
        INPUT_RESPONSE: ${{ inputs.response }}
        INPUT_RESPONSE-FILE: ${{ inputs.response-file }}
        INPUT_CLOSE: ${{ inputs.close }}
      run: exec node "$TOWER_BUILD/dist/action/main.js"
