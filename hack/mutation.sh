#!/bin/sh
# Proves that the crash sweep and the soak can fail: with a guard removed, each must report the harm that it prevents.
set -eu
cd "$(dirname "$0")/.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

fail() {
	echo "mutation: $1" >&2
	exit 1
}

# One build serves both guards: each is skipped when WITHOUT names its package.
# mutate PACKAGE FILE PATTERN REPLACEMENT
mutate() {
	source=internal/$1/$2
	[ "$(grep -c "$3" "$source")" = 1 ] || fail "$source no longer has the guard that this script removes; update the script"
	sed "s/$3/$4/" "$source" >"$work/$1.go"
	printf 'package %s\nimport "os"\nvar mutated = os.Getenv("WITHOUT") == "%s"\n' "$1" "$1" >"$work/$1-switch.go"
	replace="${replace:+$replace, }\"$source\": \"$work/$1.go\", \"internal/$1/mutated.go\": \"$work/$1-switch.go\""
}

replace=
mutate guest guest.go 'case g\.Stamp\.In(config\["description"\]):' 'case mutated || g.Stamp.In(config["description"]):'
mutate volume attach.go 'stillHeld != nil {' 'stillHeld != nil \&\& !mutated {'
echo "{\"Replace\": {$replace}}" >"$work/overlay.json"
go test -c -vet=off -overlay "$work/overlay.json" -o "$work/" ./test/crashsweep ./test/soak || fail "the tests do not compile without the guards"

# must_fail SUITE TESTS, without $guard of $package, saying $harm
must_fail() {
	log=$work/$1-$package.log
	# CI=true turns a skip for a missing program into a failure, which is then shown.
	if (cd "test/$1" && CI=true WITHOUT=$package "$work/$1.test" -test.run "$2" -test.failfast) >"$log" 2>&1; then
		fail "test/$1 passes without the $guard"
	fi
	if ! grep -q "$harm" "$log"; then
		cat "$log" >&2
		fail "without the $guard test/$1 failed, but did not say: $harm"
	fi
	echo "mutation: without the $guard test/$1 fails, as it must"
}

# check GUARD PACKAGE HARM SWEEPS SEED, where SEED is one of the short soak's that meets the guard's fault
check() {
	guard=$1 package=$2 harm=$3
	export MOORAGE_SOAK_SEEDS="$5"
	must_fail soak '^TestSoak$' &
	soak=$!
	(must_fail crashsweep "$4") || sweep=failed
	wait "$soak" && [ -z "${sweep:-}" ]
}

check "ownership check" guest 'foreign object touched' '^TestMachineDeletion' 3
check "guard against a second attach" volume 'a disk in use was harmed' '^TestVolumeOfCutOffWorker' 1
