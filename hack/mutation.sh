#!/bin/sh
# Proves that the crash sweep can fail: with the ownership check removed, it must report a foreign object touched.
set -eu
cd "$(dirname "$0")/.."

source=internal/guest/guest.go
check='case g\.Stamp\.In(config\["description"\]):'
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

fail() {
	echo "mutation: $1" >&2
	exit 1
}

[ "$(grep -c "$check" "$source")" = 1 ] || fail "$source no longer has the ownership check that this script removes; update the script"
sed "s/$check/case true:/" "$source" >"$work/guest.go"
printf '{"Replace": {"%s": "%s"}}\n' "$source" "$work/guest.go" >"$work/overlay.json"
go test -c -overlay "$work/overlay.json" -o "$work/sweep" ./test/crashsweep || fail "the sweep does not compile without the check"

# CI=true turns a skip for a missing program into a failure, which is then shown.
if (cd test/crashsweep && CI=true "$work/sweep" -test.run '^TestMachineDeletion' -test.failfast) >"$work/log" 2>&1; then
	fail "the sweep passes without the ownership check"
fi
if ! grep -q 'foreign object touched' "$work/log"; then
	cat "$work/log" >&2
	fail "the sweep failed, but not because a foreign object was touched"
fi
echo "mutation: without the ownership check the sweep fails, as it must"
