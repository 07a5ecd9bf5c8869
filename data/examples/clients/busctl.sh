#!/bin/sh
# Runs `id -un` as root through planbroker, with only busctl and jq.
set -eu

request='{"reason": "an example", "privileged": true, "plan": {"op": "run", "argv": ["id", "-un"]}}'

# Execute answers when the job has ended, and a person may take minutes.
reply=$(busctl --timeout=infinity --json=short call \
    org.planbroker.Broker1 /org/planbroker/Broker1 org.planbroker.Broker1 Execute s "$request")
result=$(printf '%s' "$reply" | jq '.data[0] | fromjson')

printf '%s' "$result" | jq --join-output '.stdout'
printf '%s' "$result" | jq --raw-output '.error.message // empty' >&2
exit "$(printf '%s' "$result" | jq '.exit_code')"
