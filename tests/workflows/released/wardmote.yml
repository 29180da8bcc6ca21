# Written by `wardmote init`, which updates this file for as long as nobody edits it. (fdc8f01a)
name: Wardmote

# Anyone can comment, so no job checks out a pull request, and Wardmote checks the commenter's access.
on:
  issue_comment: # zizmor: ignore[dangerous-triggers]
    types: [created, edited]
  issues:
    types: [labeled, closed, reopened]

permissions: {}

# The conditions only save runner minutes, so they are loose: Wardmote decides what is a command.
jobs:
  in-turn:
    name: Commands that take turns
    if: >-
      github.event.label.name == 'prd' ||
      (github.event_name == 'issues' && github.event.action != 'labeled' &&
      contains(github.event.issue.body, '<!-- wardmote:issue:')) ||
      (github.event.sender.type != 'Bot' && (
      startsWith(github.event.comment.body, '/de') ||
      contains(github.event.comment.body, '/deb') ||
      contains(github.event.comment.body, '/dec') ||
      contains(github.event.comment.body, '/cons') ||
      startsWith(github.event.comment.body, '/conc') ||
      contains(github.event.comment.body, '/spl') ||
      contains(github.event.comment.body, '/tri') ||
      contains(github.event.comment.body, '/ski') ||
      contains(github.event.comment.body, '/mcp') ||
      contains(github.event.comment.body, '/ship')))
    runs-on: ubuntu-latest
    timeout-minutes: 300
    concurrency:
      group: wardmote-${{ github.event.issue.number }}
      queue: max # without it, a third command would cancel the second
    permissions:
      actions: write # CI's logs, and starting a red-green proof
      checks: write # the check on Wardmote's own pull requests, which start no workflow
      contents: write # the config, PRDs and code; the branches of `/decide`, `/ship` and `/skill`
      issues: write # replies, reactions and slices
      pull-requests: write # the same on pull requests, and opening them
      statuses: read # the check
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          repository: ${{ vars.WARDMOTE_REPOSITORY || github.repository }}
          ref: ${{ vars.WARDMOTE_REF }}
          token: ${{ secrets.WARDMOTE_TOKEN || github.token }} # needed only if that repository is private
          path: .wardmote
          persist-credentials: false
      - uses: ./.wardmote/actions/run # zizmor: ignore[self-repository] it may be another repository
        with:
          lane: in-turn
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          model: ${{ vars.WARDMOTE_MODEL }}
          sandbox: ${{ contains(github.event.comment.body, '/ship') || contains(github.event.comment.body, '/mcp') || github.event.action == 'closed' }}

  at-once:
    name: Commands that cannot wait
    if: >-
      github.event.sender.type != 'Bot' && (
      contains(github.event.comment.body, '/can') ||
      contains(github.event.comment.body, '/stat') ||
      contains(github.event.comment.body, '/help'))
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read # the checkout
      issues: write # replies and reactions
      pull-requests: write # the same, on pull requests
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          repository: ${{ vars.WARDMOTE_REPOSITORY || github.repository }}
          ref: ${{ vars.WARDMOTE_REF }}
          token: ${{ secrets.WARDMOTE_TOKEN || github.token }} # needed only if that repository is private
          path: .wardmote
          persist-credentials: false
      - uses: ./.wardmote/actions/run # zizmor: ignore[self-repository] it may be another repository
        with:
          lane: at-once
