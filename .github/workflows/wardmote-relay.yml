# Written by `wardmote init`, which updates this file for as long as nobody edits it. (2fb6d7be)
name: Wardmote relay

# A pull request's own events run its copy of a workflow, and give a fork neither secrets nor a token that writes.
# So this does nothing but finish, which starts wardmote-done.yml from the default branch.
on:
  pull_request:
    types: [opened, reopened, synchronize, edited, ready_for_review, converted_to_draft, labeled, unlabeled]
  pull_request_review:
    types: [submitted, dismissed]
  merge_group:

permissions: {}

jobs:
  relay:
    name: Pass it on
    if: github.event_name == 'never' # a skipped job takes no runner and is not billed, and its workflow still finishes
    runs-on: ubuntu-latest
    timeout-minutes: 2
    steps:
      - run: "true"
