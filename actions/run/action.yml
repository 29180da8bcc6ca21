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
    description: Which commands this job runs, `in-turn`, `at-once`, `checks`, `work`, `triage`, `mail`, or `all` but `mail`. `none` only fills the cache.
    default: all
  timeout-minutes:
    description: The job's own time limit, so that Wardmote stops waiting before it. Left out, only waits for GitHub are limited, to what `wardmote init` gives the lane.
    default: ""
  cache:
    description: Set to `false` to install Wardmote afresh, and neither read nor write the Actions cache.
    default: "true"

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
      uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
      with:
        python-version: "3.11"
        update-environment: false

    - id: plan
      name: Name the installation
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        EXTRAS: ${{ inputs.extras }}
        MODEL: ${{ inputs.model }}
        # GitHub lets only some events write the cache.
        MAY_SAVE: ${{ inputs.cache == 'true' && contains(fromJSON('["push", "schedule", "workflow_dispatch"]'), github.event_name) }}
      run: bash "$GITHUB_ACTION_PATH/plan.sh" >> "$GITHUB_OUTPUT"

    - id: restore
      if: inputs.cache == 'true'
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/wardmote
        key: ${{ steps.plan.outputs.key }}

    - name: Install Wardmote
      if: steps.restore.outputs.cache-hit != 'true'
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        LD_LIBRARY_PATH: ${{ steps.plan.outputs.libraries }}
        EXTRAS: ${{ steps.plan.outputs.extras }}
        UV_COMPILE_BYTECODE: ${{ steps.plan.outputs.save }}
      run: bash "$GITHUB_ACTION_PATH/install.sh"

    # At once, so that nothing that runs later can get into the cache.
    - if: steps.restore.outputs.cache-hit != 'true' && steps.plan.outputs.save == 'true'
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/wardmote
        key: ${{ steps.plan.outputs.key }}

    - name: Set the sandbox up
      if: inputs.sandbox == 'true'
      shell: bash
      # Ubuntu 24.04 keeps user namespaces from programs that have no AppArmor profile.
      run: |
        command -v bwrap > /dev/null || { sudo apt-get update -qq && sudo apt-get install -y -qq bubblewrap; }
        bwrap --unshare-all --ro-bind / / true || sudo sysctl -q kernel.apparmor_restrict_unprivileged_userns=0

    - id: run
      name: Run Wardmote
      if: inputs.lane != 'none'
      shell: bash
      env:
        LD_LIBRARY_PATH: ${{ steps.plan.outputs.libraries }}
        ANTHROPIC_API_KEY: ${{ inputs.anthropic-api-key }}
        GITHUB_TOKEN: ${{ inputs.github-token }}
        WARDMOTE_APP_SLUG: ${{ inputs.app-slug }}
        WARDMOTE_MODEL: ${{ inputs.model }}
        WARDMOTE_MAX_COST_USD: ${{ inputs.max-cost-usd }}
        WARDMOTE_JOB_MINUTES: ${{ inputs.timeout-minutes }}
        LANE: ${{ inputs.lane }}
      # The script's first line may name the place where it was cached. -I keeps a checkout's own modules off the path.
      run: |
        exec "$RUNNER_TEMP/wardmote/bin/python" -I "$RUNNER_TEMP/wardmote/bin/wardmote" action --lane "$LANE"
