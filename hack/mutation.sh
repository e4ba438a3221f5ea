#!/bin/sh
# Proves that the crash sweep can fail: with a guard removed, it must report the harm that the guard prevents.
set -eu
cd "$(dirname "$0")/.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

fail() {
	echo "mutation: $1" >&2
	exit 1
}

# mutate GUARD FILE PATTERN REPLACEMENT TESTS HARM
mutate() {
	[ "$(grep -c "$3" "$2")" = 1 ] || fail "$2 no longer has the $1 that this script removes; update the script"
	sed "s/$3/$4/" "$2" >"$work/mutant.go"
	printf '{"Replace": {"%s": "%s"}}\n' "$2" "$work/mutant.go" >"$work/overlay.json"
	go test -c -overlay "$work/overlay.json" -o "$work/sweep" ./test/crashsweep || fail "the sweep does not compile without the $1"

	# CI=true turns a skip for a missing program into a failure, which is then shown.
	if (cd test/crashsweep && CI=true "$work/sweep" -test.run "$5" -test.failfast) >"$work/log" 2>&1; then
		fail "the sweep passes without the $1"
	fi
	if ! grep -q "$6" "$work/log"; then
		cat "$work/log" >&2
		fail "without the $1 the sweep failed, but did not say: $6"
	fi
	echo "mutation: without the $1 the sweep fails, as it must"
}

mutate "ownership check" internal/guest/guest.go 'case g\.Stamp\.In(config\["description"\]):' 'case true:' \
	'^TestMachineDeletion' 'foreign object touched'
mutate "guard against a second attach" internal/volume/attach.go 'stillHeld != nil {' 'false {' \
	'^TestVolumeOfCutOffWorker' 'a disk in use was harmed'
