#!/bin/sh
# Builds a release into $DIST. The arguments choose among binaries, image, chart, clusterctl and cozystack; none means all.
#
#   VERSION      such as v0.1.0; the default is the tag that is checked out, or else v0.0.0-dev
#   PLATFORMS    OS/ARCH pairs. The image is made for this machine's, if that is among them and is Linux.
#   BUILD_FLAGS  for go build; CGO_ENABLED defaults to 0
set -eu
cd "$(dirname "$0")/.."

: "${DIST:=$PWD/dist}"
: "${VERSION:=$(git describe --tags --exact-match --match 'v*' 2>/dev/null || echo v0.0.0-dev)}"
: "${PLATFORMS:=linux/amd64 linux/arm64 darwin/amd64 darwin/arm64}"
: "${BUILD_FLAGS=-trimpath -ldflags=-s}"
host=$(go env GOHOSTOS)/$(go env GOHOSTARCH)

fail() {
	echo "error: $*" >&2
	exit 1
}

series=$(echo "$VERSION" | sed -nE 's/^v([0-9]+)\.([0-9]+)\.[0-9]+(-[0-9A-Za-z.-]+)?$/major: \1, minor: \2,/p')
[ -n "$series" ] || fail "VERSION is $VERSION, and must be like v0.1.0"
grep -q "$series" deploy/clusterctl/metadata.yaml || fail "add the series of $VERSION to deploy/clusterctl/metadata.yaml"
# A folder is emptied only if it is an earlier release.
[ -z "$(ls -A "$DIST" 2>/dev/null)" ] || [ -f "$DIST/SHA256SUMS" ] || fail "$DIST is not empty; set DIST to another folder"
rm -rf "$DIST"
mkdir -p "$DIST"
: >"$DIST/SHA256SUMS"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The chart's files/ are links to what `moorage up` embeds.
cp -RL deploy/chart "$work/moorage"
sed -e "s/^version:.*/version: ${VERSION#v}/" -e "s/^appVersion:.*/appVersion: $VERSION/" -e '/make dist/d' \
	deploy/chart/Chart.yaml >"$work/moorage/Chart.yaml"

binary() { echo "$DIST/$1-${2%/*}-${2#*/}"; }

binaries() {
	for platform in $PLATFORMS; do
		for command in cmd/*; do
			# shellcheck disable=SC2086 # The flags are several words.
			CGO_ENABLED=${CGO_ENABLED:-0} GOOS=${platform%/*} GOARCH=${platform#*/} \
				go build $BUILD_FLAGS -o "$(binary "${command#cmd/}" "$platform")" "./$command"
		done
	done
}

image() {
	if [ "${host%/*}" != linux ] || [ ! -x "$(binary moorage "$host")" ]; then
		echo "warning: no image, because it takes programs from this machine and needs a Linux binary that runs here" >&2
		return
	fi
	"$(binary moorage "$host")" image save "$(binary moorage-image "$host").tar" >/dev/null
}

chart() { helm package "$work/moorage" --destination "$DIST" >/dev/null; }

clusterctl() {
	dir=$DIST/clusterctl/infrastructure-moorage/$VERSION
	mkdir -p "$dir"
	cp deploy/clusterctl/metadata.yaml deploy/clusterctl/templates/*.yaml "$dir"
	cp deploy/clusterctl/namespace.yaml "$dir/infrastructure-components.yaml"
	KUBECONFIG=/dev/null helm template moorage "$work/moorage" --namespace moorage-system --values deploy/clusterctl/values.yaml \
		>>"$dir/infrastructure-components.yaml"
}

cozystack() {
	mkdir -p "$DIST/cozystack/packages"
	cp -R "$work/moorage" "$DIST/cozystack/packages"
	cp deploy/cozystack/values-cozystack.yaml "$DIST/cozystack/packages/moorage"
	sed "s/latest/$VERSION/" deploy/cozystack/package.yaml >"$DIST/cozystack/package.yaml"
}

[ $# -gt 0 ] || set -- binaries image chart clusterctl cozystack
for part; do
	case $part in
	binaries | image | chart | clusterctl | cozystack) "$part" ;;
	*) fail "there is no part $part" ;;
	esac
done

sha256=sha256sum
command -v sha256sum >/dev/null || sha256="shasum -a 256"
cd "$DIST"
# shellcheck disable=SC2086 # It may be several words.
find . -type f ! -name SHA256SUMS | sed 's|^\./||' | LC_ALL=C sort | xargs $sha256 >SHA256SUMS
echo "Moorage $VERSION is in $DIST."
