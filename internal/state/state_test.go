package state

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"moorage.dev/moorage/internal/safefile"
)

func open(t *testing.T) *Dir {
	t.Helper()
	d, err := Open(filepath.Join(t.TempDir(), "new", "state"))
	require.NoError(t, err)
	return d
}

func mode(t *testing.T, path string) fs.FileMode {
	t.Helper()
	info, err := os.Stat(path)
	require.NoError(t, err)
	return info.Mode().Perm()
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func TestOpenMakesAPrivateDirectory(t *testing.T) {
	empty := t.TempDir()
	require.NoError(t, os.Chmod(empty, 0o755))
	require.NoError(t, os.Mkdir(filepath.Join(empty, lostAndFound), 0o700))
	adopted, err := Open(empty)
	require.NoError(t, err)

	for _, d := range []*Dir{open(t), adopted} {
		for _, dir := range []string{d.Path(), d.Plane(), d.Clusters(), d.Logs(), d.Spool()} {
			assert.EqualValues(t, 0o700, mode(t, dir), dir)
		}
		assert.Equal(t, "1\n", read(t, d.join(formatFile)))
	}
}

func TestOpenRefusesAndChangesNothing(t *testing.T) {
	for _, test := range []struct{ file, content, want string }{
		{"thesis.tex", "", `holds "thesis.tex" and no moorage-format file`},
		{formatFile, "2\n", "has format 2, and this Moorage reads up to format 1"},
		{formatFile, "", "not a format number"},
		{formatFile, "0", "not a format number"},
	} {
		path := t.TempDir()
		require.NoError(t, os.Chmod(path, 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(path, test.file), []byte(test.content), 0o600))

		_, err := Open(path)

		require.ErrorContains(t, err, test.want)
		assert.ErrorContains(t, err, path)
		entries, err := os.ReadDir(path)
		require.NoError(t, err)
		assert.Len(t, entries, 1)
		assert.EqualValues(t, 0o755, mode(t, path))
	}
}

func TestOpenReadsAFormatFileSavedOnWindows(t *testing.T) {
	d := open(t)
	require.NoError(t, safefile.Write(d.join(formatFile), []byte("\ufeff1\r\n")))
	_, err := Open(d.Path())
	assert.NoError(t, err)
}

func TestManyOpenAtOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state")
	var group errgroup.Group
	for range 32 {
		group.Go(func() error { _, err := Open(path); return err })
	}
	assert.NoError(t, group.Wait())
}

func TestMigrationsResumeAndWaitForTheLock(t *testing.T) {
	d := open(t)
	var ran []int
	failure := errors.New("disk full")
	steps := []migration{
		func(*Dir) error { ran = append(ran, 1); return nil },
		func(*Dir) error { ran = append(ran, 2); return failure },
	}

	unlock, err := d.Lock()
	require.NoError(t, err)
	require.ErrorIs(t, d.ensureFormat(steps), ErrLocked)
	unlock()

	require.ErrorContains(t, d.ensureFormat(steps), "from format 2: disk full")
	failure = nil
	require.NoError(t, d.ensureFormat(steps))
	assert.Equal(t, []int{1, 2, 2}, ran)
	assert.Equal(t, "3\n", read(t, d.join(formatFile)))
}

func TestLockAdmitsOneAndEmptiesTheSpool(t *testing.T) {
	d := open(t)
	unlock, err := d.Lock()
	require.NoError(t, err)
	download := filepath.Join(d.Spool(), "download")
	require.NoError(t, safefile.Write(download, nil))

	second, err := Open(d.Path())
	require.NoError(t, err, "opening needs no lock")
	_, err = second.Lock()
	require.ErrorIs(t, err, ErrLocked)
	assert.ErrorContains(t, err, fmt.Sprintf("process %d", os.Getpid()))
	assert.FileExists(t, download)

	unlock()
	unlock, err = second.Lock()
	require.NoError(t, err)
	defer unlock()
	assert.NoFileExists(t, download)
}

func TestDefault(t *testing.T) {
	t.Setenv("HOME", "/home/user")
	for _, test := range []struct{ own, xdg, want string }{
		{"/srv/moorage", "/xdg", "/srv/moorage"},
		{"", "/xdg", "/xdg/moorage"},
		{"", "relative", "/home/user/.local/state/moorage"},
	} {
		t.Setenv("MOORAGE_STATE", test.own)
		t.Setenv("XDG_STATE_HOME", test.xdg)
		dir, err := Default()
		require.NoError(t, err)
		assert.Equal(t, test.want, dir)
	}
	t.Setenv("HOME", "")
	_, err := Default()
	assert.ErrorContains(t, err, "set MOORAGE_STATE")
}
