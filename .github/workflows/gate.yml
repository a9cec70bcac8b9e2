# Runs the action on the synthetic demo: it must pass, and then fail once an incident is open.
name: Try the gate

on:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Make a ledger
        id: demo
        run: |
          python3 -m venv .venv
          .venv/bin/pip install --quiet .
          .venv/bin/kya demo --out demo
          .venv/bin/kya pin --ledger demo --out demo.pin
          jq -r '"policy=\(.policyDigest)", "evaluator=\(.evaluatorDigest)"' demo/assessment.json >>"$GITHUB_OUTPUT"
      - uses: ./.github/actions/check
        with:
          ledger: demo
          subject: demo/manifest.json
          policy: demo/policy.json
          pin: demo.pin
          expect-policy-digest: ${{ steps.demo.outputs.policy }}
          expect-evaluator-digest: ${{ steps.demo.outputs.evaluator }}
      - run: .venv/bin/kya incident report --ledger demo --subject demo/manifest.json --severity high --details "Made up"
      - uses: ./.github/actions/check
        id: after
        continue-on-error: true
        with:
          ledger: demo
          subject: demo/manifest.json
          policy: demo/policy.json
          pin: demo.pin
          require-pins: false
      - name: The incident closed the gate
        env:
          OUTCOME: ${{ steps.after.outcome }}
          TRIGGERS: ${{ steps.after.outputs.trigger-codes }}
        run: test "$OUTCOME $TRIGGERS" = "failure INCIDENT_OPEN"
