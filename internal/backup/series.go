package backup

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"
)

const (
	timeLayout = "20060102T150405Z"
	// abandonedAfter is the age at which a temporary file is that of a backup that was killed.
	abandonedAfter = 24 * time.Hour
)

// Series is a directory of archives that are named by their time.
type Series struct {
	Source
	Dir string
	// Keep is how many archives of the same source stay after each new one. Zero keeps all.
	Keep int
}

func (s Series) prefix() string {
	if s.Cluster.Name == "" {
		return "moorage_"
	}
	return "moorage_" + s.Cluster.Namespace + "_" + s.Cluster.Name + "_" // Neither name can hold an underscore.
}

// Add writes an archive and returns its path. Only then does it remove the oldest ones, unless those have data that
// a control plane has lost.
func (s Series) Add(ctx context.Context, now time.Time) (string, error) {
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return "", err
	}
	name := s.prefix() + now.UTC().Format(timeLayout) + ".tar.zst"
	if len(s.Recipients) > 0 {
		name += ".age"
	}
	file := filepath.Join(s.Dir, name)
	var lacking bool
	s.lost = func() { lacking = true }
	if err := s.WriteFile(ctx, file); err != nil {
		return "", err
	}
	if lacking && s.Keep > 0 {
		s.Warn("no older backup is removed until that cluster is restored or deleted")
		return file, nil
	}
	if err := s.prune(name, now); err != nil {
		return file, fmt.Errorf("%s is complete, but older ones could not be removed: %w", file, err)
	}
	return file, nil
}

// prune spares the newest by name, since a clock that was set back would make it look the oldest.
func (s Series) prune(newest string, now time.Time) error {
	own := regexp.QuoteMeta(s.prefix()) + `\d{8}T\d{6}Z\.tar\.zst(\.age)?`
	complete, temporary := regexp.MustCompile(`^`+own+`$`), regexp.MustCompile(`^\.`+own+`\.tmp\d+$`)
	entries, err := os.ReadDir(s.Dir)
	errs, kept := []error{err}, 1
	for _, entry := range slices.Backward(entries) {
		var unwanted bool
		switch name := entry.Name(); {
		case name == newest || !entry.Type().IsRegular():
		case complete.MatchString(name):
			kept++
			unwanted = s.Keep > 0 && kept > s.Keep
		case temporary.MatchString(name):
			info, err := entry.Info()
			unwanted = err == nil && now.Sub(info.ModTime()) > abandonedAfter
		}
		if unwanted {
			errs = append(errs, os.Remove(filepath.Join(s.Dir, entry.Name())))
		}
	}
	return errors.Join(errs...)
}
