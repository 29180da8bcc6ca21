# Written by `wardmote init`, which updates this file for as long as nobody edits it. (68e04dc8)
name: Wardmote reviews

# A review runs the pull request's copy of a workflow, and gives a fork neither secrets nor a token that writes.
# So this does nothing but finish, which starts Wardmote's other workflows from the default branch.
on:
  pull_request_review:
    types: [submitted]
  pull_request_review_comment:
    types: [created]
  pull_request: # GitHub closes no issue on a merge into another than the default branch, so `/ship` must hear of it
    types: [closed]

# The title is all that they hear: which review it was, and which jobs may have work.
run-name: >-
  {"pull": ${{ github.event.pull_request.number }}, "id": ${{ github.event.comment.id || github.event.review.id || 0 }},
  "in-turn": ${{ (github.event.sender.type != 'Bot' && (
  contains(github.event.comment.body || github.event.review.body, '/ask') ||
  contains(github.event.comment.body || github.event.review.body, '/deb') ||
  contains(github.event.comment.body || github.event.review.body, '/cons') ||
  contains(github.event.comment.body || github.event.review.body, '/dec') ||
  contains(github.event.comment.body || github.event.review.body, '/wri') ||
  contains(github.event.comment.body || github.event.review.body, '/spl') ||
  contains(github.event.comment.body || github.event.review.body, '/ship') ||
  contains(github.event.comment.body || github.event.review.body, '/tri') ||
  contains(github.event.comment.body || github.event.review.body, '/ski') ||
  contains(github.event.comment.body || github.event.review.body, '/mcp') ||
  contains(github.event.comment.body || github.event.review.body, '@wardmote') ||
  startsWith(github.event.comment.body || github.event.review.body, '/as') ||
  startsWith(github.event.comment.body || github.event.review.body, '/de') ||
  startsWith(github.event.comment.body || github.event.review.body, '/co') ||
  startsWith(github.event.comment.body || github.event.review.body, '/wr') ||
  startsWith(github.event.comment.body || github.event.review.body, '/sp') ||
  startsWith(github.event.comment.body || github.event.review.body, '/sh') ||
  startsWith(github.event.comment.body || github.event.review.body, '/tr') ||
  startsWith(github.event.comment.body || github.event.review.body, '/sk') ||
  startsWith(github.event.comment.body || github.event.review.body, '/mc'))) ||
  (contains(github.event.pull_request.body, '<!-- wardmote:pull:') && (github.event.review.state == 'changes_requested' ||
  (github.event.action == 'closed' && github.event.pull_request.merged &&
  github.event.pull_request.base.ref != github.event.repository.default_branch))) }},
  "at-once": ${{ github.event.sender.type != 'Bot' && (
  contains(github.event.comment.body || github.event.review.body, '/stat') ||
  contains(github.event.comment.body || github.event.review.body, '/can') ||
  contains(github.event.comment.body || github.event.review.body, '/help') ||
  (contains(github.event.comment.body || github.event.review.body, '@wardmote') && (contains(github.event.comment.body || github.event.review.body, 'status') || contains(github.event.comment.body || github.event.review.body, 'cancel') || contains(github.event.comment.body || github.event.review.body, 'help'))) ||
  startsWith(github.event.comment.body || github.event.review.body, '/st') ||
  startsWith(github.event.comment.body || github.event.review.body, '/ca') ||
  startsWith(github.event.comment.body || github.event.review.body, '/he')) }},
  "checks": ${{ github.event.sender.type != 'Bot' && (
  contains(github.event.comment.body || github.event.review.body, '/done') ||
  (contains(github.event.comment.body || github.event.review.body, '@wardmote') && (contains(github.event.comment.body || github.event.review.body, 'done'))) ||
  startsWith(github.event.comment.body || github.event.review.body, '/do')) }},
  "sandbox": ${{ (github.event.sender.type != 'Bot' && (
  contains(github.event.comment.body || github.event.review.body, '/ship') ||
  contains(github.event.comment.body || github.event.review.body, '/mcp') ||
  (contains(github.event.comment.body || github.event.review.body, '@wardmote') && (contains(github.event.comment.body || github.event.review.body, 'ship') || contains(github.event.comment.body || github.event.review.body, 'mcp-to-skill'))))) ||
  (contains(github.event.pull_request.body, '<!-- wardmote:pull:') && (github.event.review.state == 'changes_requested' ||
  (github.event.action == 'closed' && github.event.pull_request.merged &&
  github.event.pull_request.base.ref != github.event.repository.default_branch))) }}}

permissions: {}

jobs:
  relay:
    name: Pass it on
    if: github.event_name == 'never' # a skipped job takes no runner and is not billed, and its workflow still finishes
    runs-on: ubuntu-latest
    timeout-minutes: 2
    steps:
      - run: "true"
