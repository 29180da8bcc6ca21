name: Wardmote
description: Run the Wardmote commands in a comment, or the Definition of done check.

inputs:
  anthropic-api-key:
    description: The key for Claude. Not needed with the model `local`.
    default: ""
  github-token:
    description: The token that reads the repository and posts the replies.
    default: ${{ github.token }}
  app-slug:
    description: If `github-token` is an App's, that App's slug, so that Wardmote knows its own comments.
    default: ""
  model:
    description: A Claude id, `local[:HUB_ID]`, `bedrock:ID`, `vertex:ID` or `openai:NAME`. Overrides `.github/wardmote.yml`.
    default: ""
  extras:
    description: Extras to install, between commas, of `local`, `bedrock`, `vertex`, `openai` and `mail`. `model` implies its own.
    default: ""
  max-cost-usd:
    description: The most that one run may cost.
    default: ""
  sandbox:
    description: Set to `true` to install bubblewrap, which `/ship` and red-green proofs need. Ubuntu only.
    default: "false"
  lane:
    description: Which commands this job runs, `in-turn`, `at-once`, `checks`, `work`, `triage`, `mail`, or `all` but `mail`.
    default: all

outputs:
  status:
    description: One of done, failed, misconfigured, invalid, refused, cancelled and skipped.
    value: ${{ steps.run.outputs.status }}
  comment-url:
    description: The address of the reply.
    value: ${{ steps.run.outputs.comment-url }}
  result:
    description: The command's result, as JSON. It holds a model's text, so never put it into a script.
    value: ${{ steps.run.outputs.result }}
  cost-usd:
    description: What the model calls cost, or `unknown`.
    value: ${{ steps.run.outputs.cost-usd }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@e797f83bcb11b83ae66e0230d6156d7c80228e7c # v6.0.0
      with:
        python-version: "3.11"
        update-environment: false

    - name: Install Wardmote
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        EXTRAS: ${{ inputs.extras }}
        MODEL: ${{ inputs.model }}
      # -I keeps a checkout's own modules off the path.
      run: |
        source="$GITHUB_ACTION_PATH/../.."
        case "${MODEL%%:*}" in local | bedrock | vertex | openai) EXTRAS="${MODEL%%:*}${EXTRAS:+,$EXTRAS}" ;; esac
        "$PYTHON" -I -m venv "$RUNNER_TEMP/wardmote"
        "$RUNNER_TEMP/wardmote/bin/pip" install --quiet --constraint "$source/constraints.txt" "$source/${EXTRAS:+[$EXTRAS]}"

    - name: Set the sandbox up
      if: inputs.sandbox == 'true'
      shell: bash
      # Ubuntu 24.04 keeps user namespaces from programs that have no AppArmor profile.
      run: |
        command -v bwrap > /dev/null || { sudo apt-get update -qq && sudo apt-get install -y -qq bubblewrap; }
        bwrap --unshare-all --ro-bind / / true || sudo sysctl -q kernel.apparmor_restrict_unprivileged_userns=0

    - id: run
      name: Run Wardmote
      shell: bash
      env:
        ANTHROPIC_API_KEY: ${{ inputs.anthropic-api-key }}
        GITHUB_TOKEN: ${{ inputs.github-token }}
        WARDMOTE_APP_SLUG: ${{ inputs.app-slug }}
        WARDMOTE_MODEL: ${{ inputs.model }}
        WARDMOTE_MAX_COST_USD: ${{ inputs.max-cost-usd }}
        LANE: ${{ inputs.lane }}
      run: |
        exec "$RUNNER_TEMP/wardmote/bin/wardmote" action --lane "$LANE"
