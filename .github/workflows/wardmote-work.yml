# Written by `wardmote init`, which updates this file for as long as nobody edits it. (1d333910)
name: Wardmote work
run-name: ${{ inputs.title }}

# Wardmote starts this when the repository's code has to run. Each such job has a token that only reads, and
# returns a report. `wardmote init` gives it the toolchain that `verify` needs: run that again when `verify` changes.
on:
  workflow_dispatch:
    inputs:
      title:
        description: Set by Wardmote
        required: true
      order:
        description: Set by Wardmote
        required: true
      since:
        description: Set by Wardmote
        required: true

permissions: {}

jobs:
  ship:
    name: Work on an issue
    if: startsWith(inputs.title, 'Wardmote ship ')
    permissions:
      actions: read # the logs of failed CI
      checks: read # what failed
      contents: read # the code
      issues: read # the task
      pull-requests: read # the reviews
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          repository: ${{ vars.WARDMOTE_REPOSITORY || github.repository }}
          ref: ${{ vars.WARDMOTE_REF }}
          token: ${{ secrets.WARDMOTE_TOKEN || github.token }} # needed only if that repository is private
          path: .wardmote
          persist-credentials: false
      - uses: ./.wardmote/actions/run # zizmor: ignore[self-repository] it may be another repository
        with:
          lane: work
          timeout-minutes: 120 # the job's own, so that Wardmote stops waiting in time
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          model: ${{ vars.WARDMOTE_MODEL }}
          sandbox: true
          app-slug: ${{ github.actor }}
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        if: ${{ !cancelled() }}
        with:
          name: wardmote-report
          path: ${{ runner.temp }}/wardmote-report.json
          overwrite: true
          retention-days: 7

  prove:
    name: Prove red-green
    if: startsWith(inputs.title, 'Wardmote prove ')
    permissions:
      contents: read # the code
    # This runs a fork's code, so it gets no model key.
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          repository: ${{ vars.WARDMOTE_REPOSITORY || github.repository }}
          ref: ${{ vars.WARDMOTE_REF }}
          token: ${{ secrets.WARDMOTE_TOKEN || github.token }} # needed only if that repository is private
          path: .wardmote
          persist-credentials: false
      - uses: ./.wardmote/actions/run # zizmor: ignore[self-repository] it may be another repository
        with:
          lane: work
          timeout-minutes: 60 # the job's own, so that Wardmote stops waiting in time
          sandbox: true
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        if: ${{ !cancelled() }}
        with:
          name: wardmote-report
          path: ${{ runner.temp }}/wardmote-report.json
          overwrite: true
          retention-days: 7

  # The App hears that the run has ended. A run that a workflow's token started tells nobody.
  tell:
    name: Tell the check
    needs: prove
    if: ${{ !cancelled() && needs.prove.result != 'skipped' && github.actor == 'github-actions[bot]' }} # zizmor: ignore[bot-conditions] it only saves a job
    permissions:
      actions: write # the report, and a newer commit's proof
      checks: write # the check
      contents: read # the config and the diff
      issues: read # the criteria
      pull-requests: write # the comment
      statuses: write # the check again, where a re-run cannot hide it, and CI's results
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          repository: ${{ vars.WARDMOTE_REPOSITORY || github.repository }}
          ref: ${{ vars.WARDMOTE_REF }}
          token: ${{ secrets.WARDMOTE_TOKEN || github.token }} # needed only if that repository is private
          path: .wardmote
          persist-credentials: false
      - uses: ./.wardmote/actions/run # zizmor: ignore[self-repository] it may be another repository
        with:
          lane: checks
          timeout-minutes: 45 # the job's own, so that Wardmote stops waiting in time
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          model: ${{ vars.WARDMOTE_MODEL }}
