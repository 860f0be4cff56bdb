#!/usr/bin/env bash
# The action's main step. Its inputs arrive as variables, and become arguments without being evaluated.
set -euo pipefail

# append_words adds the words of $2 to args. xargs honours quotes, and expands nothing.
append_words() {
	[[ $2 == *[![:space:]]* ]] || return 0
	local words word
	words=$(mktemp)
	if ! printf '%s' "$2" | xargs printf '%s\0' >"$words"; then
		echo "::error title=stateguard::the input $1 has a quote that is not closed"
		exit 1
	fi
	while IFS= read -r -d '' word; do args+=("$word"); done <"$words"
	rm "$words"
}

report=$(mktemp -d "$RUNNER_TEMP/stateguard.XXXXXX")/report.json
echo "report=$report" >>"$GITHUB_OUTPUT"

args=(--github --json-file "$report" "--exclusive=$ACTION_EXCLUSIVE")
[[ -z $ACTION_STACK ]] || args+=("--stack=$ACTION_STACK")
append_words flags "$ACTION_FLAGS"
args+=(--)

if [[ $ACTION_COMMAND != *[![:space:]]* ]]; then
	[[ -z $ACTION_TARGET ]] || args+=("$ACTION_TARGET")
	exec "${ACTION_BINARY:-$ACTION_BUILT}" repair --yes "${args[@]}"
fi
if [[ -n $ACTION_TARGET ]]; then
	echo "::error title=stateguard::give the input command or target, not both: a supervised command finds its own backend"
	exit 1
fi
append_words command "$ACTION_COMMAND"
exec "${ACTION_BINARY:-$ACTION_BUILT}" run "${args[@]}"
