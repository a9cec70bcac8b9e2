#!/usr/bin/env bash
# Turns the action's inputs into flags. They arrive in the environment, so none is ever shell text.
set -euo pipefail

arguments=()

for flag in ledger subject pin head policy profile evaluator assessment assessment-inputs \
  manifest evidence incidents now rules fail-on \
  expect-policy-digest expect-evaluator-digest expect-assessment-digest \
  require-pins allow-fixture allow-unpinned-assessment allow-inputs-clock; do
  variable="INPUT_$(printf %s "$flag" | LC_ALL=C tr 'a-z-' 'A-Z_')"
  value="${!variable:-}"
  if [[ "$flag" != require-* && "$flag" != allow-* ]]; then
    if [[ -n "$value" ]]; then arguments+=("--$flag=$value"); fi
  elif [[ "$value" == true ]]; then
    arguments+=("--$flag")
  elif [[ "$value" != false ]]; then
    echo "::error title=KYA::The input $flag must be true or false"
    exit 1
  fi
done

exec "$1" check ${arguments[@]+"${arguments[@]}"}
