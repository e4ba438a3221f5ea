package backup

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/sha256"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"filippo.io/age"
	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"

	"moorage.dev/moorage/internal/kubebin"
	"moorage.dev/moorage/internal/state"
)

const (
	shopID  = "0a1b2c3d-0000-4000-8000-000000000001"
	shopDir = "clusters/" + shopID
	release = kubebin.DefaultVersion + ".0\n"
)

// stopped is a state directory in which nothing runs. Its databases are no etcd's.
func stopped(t testing.TB) Source {
	dir, err := state.Open(t.TempDir())
	require.NoError(t, err)
	for name, content := range map[string]string{
		identityName: "{}", "plane/api/version": release, "plane/api/etcd/member/snap/db": "the plane's secrets",
		shopDir + "/owner": "acme/shop\n", shopDir + "/version": release, shopDir + "/etcd/member/snap/db": "the shop's secrets",
		"clusters/0a1b2c3d-0000-4000-8000-000000000002/owner": "acme/unborn\n",
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir.Path(), name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir.Path(), name), []byte(content), 0o600))
	}
	return Source{State: dir, Release: "v1.2.3", Warn: func(string) {}}
}

func archiveOf(t testing.TB, s Source) []byte {
	var archive bytes.Buffer
	require.NoError(t, s.Write(t.Context(), &archive))
	return archive.Bytes()
}

func verify(t testing.TB, archive []byte, identities ...age.Identity) (*Archive, error) {
	return Verify(t.Context(), io.NewSectionReader(bytes.NewReader(archive), 0, int64(len(archive))), identities)
}

type member struct {
	name, content string
	link          bool
}

// formatOne is the format as the docs give it, apart from the checksums.
func formatOne() []member {
	return []member{
		{name: "moorage-backup.json", content: `{"format":1,"createdAt":"2026-01-02T03:04:05Z","release":"v1.2.3"}`},
		{name: "plane/identity.json", content: "{}"}, {name: "plane/api/version", content: release}, {name: "plane/api/etcd.db", content: "data"},
		{name: shopDir + "/version", content: release}, {name: shopDir + "/owner", content: "acme/shop\n"}, {name: shopDir + "/etcd.db", content: "data"},
	}
}

func withSums(members []member) []member {
	var sums strings.Builder
	for _, m := range members {
		sum := sha256.Sum256([]byte(m.content))
		sums.WriteString(sumLine(sum[:], m.name))
	}
	return append(members, member{name: "SHA256SUMS", content: sums.String()})
}

func tarOf(t testing.TB, members []member) []byte {
	var plain bytes.Buffer
	w := tar.NewWriter(&plain)
	for _, m := range members {
		header := &tar.Header{Name: m.name, Size: int64(len(m.content))}
		if m.link {
			header.Typeflag, header.Linkname = tar.TypeSymlink, "elsewhere"
		}
		require.NoError(t, w.WriteHeader(header))
		_, err := io.WriteString(w, m.content)
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	return plain.Bytes()
}

var encoder, _ = zstd.NewWriter(nil)

func pack(t testing.TB, members []member) []byte { return encoder.EncodeAll(tarOf(t, members), nil) }

func TestWhatAnArchiveHolds(t *testing.T) {
	source := stopped(t)
	var warnings []string
	source.Warn = func(message string) { warnings = append(warnings, message) }
	shop := []ControlPlane{{Name: types.NamespacedName{Namespace: "acme", Name: "shop"}, ID: shopID, Version: strings.TrimSpace(release)}}
	for _, archive := range [][]byte{archiveOf(t, source), pack(t, withSums(formatOne()))} {
		whole, err := verify(t, archive)
		require.NoError(t, err)
		assert.Equal(t, shop, whole.ControlPlanes)
		assert.Equal(t, "v1.2.3", whole.Release)
		require.NoError(t, whole.CheckWhole())
	}
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0], "acme/unborn is left out")

	source.Cluster = shop[0].Name
	archive := archiveOf(t, source)
	alone, err := verify(t, archive)
	require.NoError(t, err)
	require.ErrorContains(t, alone.CheckWhole(), "acme/shop alone")
	var all bytes.Buffer
	_, err = alone.walk(t.Context(), func(_ string, content io.Reader) error { _, err := all.ReadFrom(content); return err })
	require.NoError(t, err)
	assert.Equal(t, release+"acme/shop\nthe shop's secrets", all.String())
}

func TestHostileArchivesAreRefused(t *testing.T) {
	with := func(m member) []member { return withSums(append(formatOne(), m)) }
	changed := func(i int, content string) []member {
		members := formatOne()
		members[i].content = content
		return withSums(members)
	}
	forged := withSums(formatOne())
	forged[3].content = "date"
	for refusal, members := range map[string][]member{
		`holds "../kubeconfig"`:             with(member{name: "../kubeconfig"}),
		`holds "/plane/identity.json"`:      with(member{name: "/plane/identity.json"}),
		`holds "clusters/../owner"`:         with(member{name: "clusters/../owner"}),
		`holds "` + shopDir + `/confined"`:  with(member{name: shopDir + "/confined", link: true}),
		"plane/api/version twice":           with(formatOne()[2]),
		"has more than 65536 bytes":         changed(1, strings.Repeat(" ", maxFileBytes+1)),
		"it has format 2":                   changed(0, `{"format":2,"createdAt":7}`),
		"its header has no format":          changed(0, `{}`),
		"not hold the one control plane":    changed(0, `{"format":1,"cluster":"acme/shop"}`),
		"lacks the management plane's data": changed(1, "{"),
		"names no owner":                    changed(5, "../../shop"),
		"lacks a snapshot or a version":     withSums(formatOne()[:6]),
		"it is not a Moorage backup":        withSums(formatOne()[1:]),
		"it has no checksums":               formatOne(),
		"a checksum does not match":         forged,
		"it goes on after its checksums":    append(withSums(formatOne()), member{name: shopDir + "/confined"}),
	} {
		_, err := verify(t, pack(t, members))
		assert.ErrorContains(t, err, refusal)
	}
	old, err := verify(t, pack(t, changed(2, "v1.20.0")))
	require.NoError(t, err)
	assert.ErrorContains(t, old.CheckWhole(), `restore it with release "v1.2.3"`)
}

func TestEveryTruncationAndWrongKeyIsRefused(t *testing.T) {
	source := stopped(t)
	plain := archiveOf(t, source)
	for size := range plain {
		_, err := verify(t, plain[:size])
		require.Error(t, err, "%d of %d bytes", size, len(plain))
	}
	key, err := age.GenerateX25519Identity()
	require.NoError(t, err)
	other, err := age.GenerateX25519Identity()
	require.NoError(t, err)
	source.Recipients = []age.Recipient{key.Recipient()}
	encrypted := archiveOf(t, source)
	_, err = verify(t, encrypted, key)
	require.NoError(t, err)
	_, err = verify(t, encrypted)
	require.ErrorIs(t, err, ErrEncrypted)
	_, err = verify(t, encrypted, other)
	require.ErrorContains(t, err, "another key")
	_, err = verify(t, encrypted[:len(encrypted)-1], key)
	require.ErrorContains(t, err, "truncated or damaged")
	_, err = verify(t, plain, key)
	require.ErrorContains(t, err, "not an encrypted backup")
}

func TestAFailedRestoreLeavesNothing(t *testing.T) {
	source := stopped(t)
	archive, err := verify(t, archiveOf(t, source))
	require.NoError(t, err)
	require.ErrorContains(t, archive.Restore(t.Context(), source.State), "never overwrites")
	assert.FileExists(t, filepath.Join(source.State.Path(), identityName))

	dir, err := state.Open(t.TempDir())
	require.NoError(t, err)
	require.ErrorContains(t, archive.Restore(t.Context(), dir), "not an etcd snapshot")
	left, err := filepath.Glob(filepath.Join(dir.Path(), "*", "*"))
	require.NoError(t, err)
	assert.Empty(t, left)
	assert.False(t, dir.ReadOnly())
	assert.NoError(t, dir.Claim(false))
}

func TestRetention(t *testing.T) {
	series := Series{Source: stopped(t), Dir: t.TempDir(), Keep: 2}
	others := []string{"moorage_20200101T000000Z.tar.zst.mine", "moorage_acme_shop_20200101T000000Z.tar.zst"}
	for _, name := range others {
		require.NoError(t, os.WriteFile(filepath.Join(series.Dir, name), nil, 0o600))
	}
	add := func(day int) error {
		_, err := series.Add(t.Context(), time.Date(2026, 1, day, 0, 0, 0, 0, time.UTC))
		return err
	}
	has := func(names ...string) {
		t.Helper()
		entries, err := os.ReadDir(series.Dir)
		require.NoError(t, err)
		var have []string
		for _, entry := range entries {
			info, err := entry.Info()
			require.NoError(t, err)
			assert.Equal(t, os.FileMode(0o600), info.Mode())
			have = append(have, entry.Name())
		}
		assert.ElementsMatch(t, slices.Concat(others, names), have)
	}
	for _, day := range []int{5, 6, 7} {
		require.NoError(t, add(day))
	}
	has("moorage_20260106T000000Z.tar.zst", "moorage_20260107T000000Z.tar.zst")
	require.NoError(t, add(1), "with the clock set back")
	has("moorage_20260101T000000Z.tar.zst", "moorage_20260107T000000Z.tar.zst")
	require.NoError(t, os.RemoveAll(filepath.Join(series.State.Path(), shopDir, "etcd")))
	require.NoError(t, add(8), "with a cluster whose data only the older ones have")
	all := []string{"moorage_20260101T000000Z.tar.zst", "moorage_20260107T000000Z.tar.zst", "moorage_20260108T000000Z.tar.zst"}
	has(all...)
	require.NoError(t, os.Remove(filepath.Join(series.State.Path(), identityName)))
	require.ErrorContains(t, add(9), "no management plane")
	has(all...)
}

type atOnce struct{}

func (atOnce) Next(after time.Time) time.Time { return after }

func TestSchedule(t *testing.T) {
	for _, text := range []string{"", "daily", "TZ=UTC", "0 0 30 2 *", "* * * * * *"} {
		_, err := ParseSchedule(text)
		require.ErrorContains(t, err, "is not a schedule", text)
	}
	nightly, err := ParseSchedule("30 2 * * *")
	require.NoError(t, err)
	assert.Equal(t, time.Date(2026, 1, 2, 2, 30, 0, 0, time.UTC), nightly.Next(time.Date(2026, 1, 1, 3, 0, 0, 0, time.UTC)))

	series := Series{Source: stopped(t), Dir: filepath.Join(t.TempDir(), "taken")}
	require.NoError(t, os.WriteFile(series.Dir, nil, 0o600))
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	failures := 0
	series.Run(ctx, atOnce{}, func(file string, err error) {
		if err != nil {
			failures++
			require.NoError(t, os.Remove(series.Dir))
			return
		}
		assert.FileExists(t, file)
		stop()
	})
	assert.Equal(t, 1, failures, "a failure does not end the schedule")
}

func FuzzVerify(f *testing.F) {
	f.Add(tarOf(f, withSums(formatOne())))
	f.Fuzz(func(t *testing.T, plain []byte) {
		archive, err := verify(t, encoder.EncodeAll(plain, nil))
		if err != nil {
			return
		}
		_, err = archive.walk(t.Context(), func(name string, _ io.Reader) error {
			assert.True(t, filepath.IsLocal(name), name)
			return nil
		})
		assert.NoError(t, err)
	})
}
