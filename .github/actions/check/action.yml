name: KYA check
description: Fail the job unless an agent's evidence meets your policy, and still holds.

inputs:
  ledger:
    description: A ledger's folder, a bundle file or a server's URL.
  subject:
    description: Over a ledger, the build as NAME@VERSION, or its manifest's file or digest.
  pin:
    description: Over a ledger, a pin that the newest head must extend.
  head:
    description: Over a ledger, the exact head to answer at.
  policy:
    description: The policy's file, TOML or JSON. Take it from the base branch.
  profile:
    description: The profile's file.
  evaluator:
    description: The evaluator's digest.
  assessment:
    description: An assessment in hand.
  assessment-inputs:
    description: Over files, one file with all the inputs of an assessment.
  manifest:
    description: Over files, the manifest.
  evidence:
    description: Over files, an array of receipts.
  incidents:
    description: Over files, an array of incident records.
  now:
    description: An ISO 8601 time to take as now.
  rules:
    description: Over a ledger, and with head, the number of the rules to answer under.
  fail-on:
    description: Over files, unreliable (the default), not-qualified or never.
  expect-policy-digest:
    description: Refuse any other policy.
  expect-evaluator-digest:
    description: Refuse any other evaluator.
  expect-assessment-digest:
    description: Over files, refuse any other assessment.
  require-pins:
    description: Refuse unless each digest is expected.
    default: "true"
  allow-fixture:
    description: Over files, take synthetic evidence.
    default: "false"
  allow-unpinned-assessment:
    description: Over files, take the assessment on faith.
    default: "false"
  allow-inputs-clock:
    description: Over files, use the time in assessment-inputs despite require-pins.
    default: "false"
  python:
    description: The Python 3.11 or later to install kya-ledger with. Without it, one is found or fetched.

outputs:
  decision:
    description: qualified, blocked, insufficient-evidence, expired or revoked.
    value: ${{ steps.check.outputs.decision }}
  reliable:
    description: true or false.
    value: ${{ steps.check.outputs.reliable }}
  current:
    description: true if no trigger fired.
    value: ${{ steps.check.outputs.current }}
  evidence-mode:
    description: runtime, fixture, mixed or none.
    value: ${{ steps.check.outputs.evidence-mode }}
  allow-fixture:
    description: Over files, whether synthetic evidence was allowed.
    value: ${{ steps.check.outputs.allow-fixture }}
  score:
    description: The score earned, out of 1000.
    value: ${{ steps.check.outputs.score }}
  coverage:
    description: From 0 to 1.
    value: ${{ steps.check.outputs.coverage }}
  independent-coverage:
    description: From 0 to 1.
    value: ${{ steps.check.outputs.independent-coverage }}
  reason-codes:
    description: The gate's own objections, with commas between.
    value: ${{ steps.check.outputs.reason-codes }}
  blocker-codes:
    description: The assessment's blockers, with commas between.
    value: ${{ steps.check.outputs.blocker-codes }}
  trigger-codes:
    description: The triggers that fired, with commas between.
    value: ${{ steps.check.outputs.trigger-codes }}
  exit-code:
    description: 0 passed, 1 refused, 2 no, 3 the ledger failed verification.
    value: ${{ steps.check.outputs.exit-code }}
  clock-source:
    description: flag, inputs-file or system-clock.
    value: ${{ steps.check.outputs.clock-source }}
  head:
    description: Over a ledger, the head that was read.
    value: ${{ steps.check.outputs.head }}
  summary-json:
    description: The result as JSON. It holds others' text, so pass it on only through env.
    value: ${{ steps.check.outputs.summary-json }}

runs:
  using: composite
  steps:
    # -I keeps the change under test off the import path, where its own venv.py or pip.py would run.
    - name: Look for Python 3.11 or later
      id: found
      shell: bash
      env:
        PYTHON: ${{ inputs.python }}
      run: |
        python=${PYTHON:-python3}
        if "$python" -I -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))'; then
          echo "python=$python" >>"$GITHUB_OUTPUT"
        elif [[ -n "$PYTHON" ]]; then
          echo "::error title=KYA::The input python must name Python 3.11 or later, with venv and pip"
          exit 1
        fi
    - name: Fetch Python, and leave the job's own as it is
      id: fetched
      if: steps.found.outputs.python == ''
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false
    - name: Install kya-ledger from this action's own revision
      shell: bash
      env:
        PYTHON: ${{ steps.found.outputs.python || steps.fetched.outputs.python-path }}
      run: |
        source="$GITHUB_ACTION_PATH/../../.."
        "$PYTHON" -I -m venv --clear "$RUNNER_TEMP/kya-ledger"
        "$RUNNER_TEMP/kya-ledger/bin/python" -I -m pip install --quiet --disable-pip-version-check \
          --constraint "$source/.ci/requirements.txt" "$source"
    - name: Check
      id: check
      shell: bash
      env:
        INPUT_LEDGER: ${{ inputs.ledger }}
        INPUT_SUBJECT: ${{ inputs.subject }}
        INPUT_PIN: ${{ inputs.pin }}
        INPUT_HEAD: ${{ inputs.head }}
        INPUT_POLICY: ${{ inputs.policy }}
        INPUT_PROFILE: ${{ inputs.profile }}
        INPUT_EVALUATOR: ${{ inputs.evaluator }}
        INPUT_ASSESSMENT: ${{ inputs.assessment }}
        INPUT_ASSESSMENT_INPUTS: ${{ inputs.assessment-inputs }}
        INPUT_MANIFEST: ${{ inputs.manifest }}
        INPUT_EVIDENCE: ${{ inputs.evidence }}
        INPUT_INCIDENTS: ${{ inputs.incidents }}
        INPUT_NOW: ${{ inputs.now }}
        INPUT_RULES: ${{ inputs.rules }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_EXPECT_POLICY_DIGEST: ${{ inputs.expect-policy-digest }}
        INPUT_EXPECT_EVALUATOR_DIGEST: ${{ inputs.expect-evaluator-digest }}
        INPUT_EXPECT_ASSESSMENT_DIGEST: ${{ inputs.expect-assessment-digest }}
        INPUT_REQUIRE_PINS: ${{ inputs.require-pins }}
        INPUT_ALLOW_FIXTURE: ${{ inputs.allow-fixture }}
        INPUT_ALLOW_UNPINNED_ASSESSMENT: ${{ inputs.allow-unpinned-assessment }}
        INPUT_ALLOW_INPUTS_CLOCK: ${{ inputs.allow-inputs-clock }}
      run: bash "$GITHUB_ACTION_PATH/check.sh" "$RUNNER_TEMP/kya-ledger/bin/kya"
