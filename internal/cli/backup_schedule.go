package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"

	"moorage.dev/moorage/internal/backup"
	"moorage.dev/moorage/internal/state"
)

// scheduledBackups are the flags with which `moorage up` backs itself up.
type scheduledBackups struct {
	flags    interface{ Changed(name string) bool }
	dir      string
	schedule string
	keep     uint
	keys     encryption
}

func (s *scheduledBackups) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	s.flags = flags
	flags.StringVar(&s.dir, "backup-dir", "", "write backups to this `directory` (default: none are made)")
	flags.StringVar(&s.schedule, "backup-schedule", "@hourly", "when to back up: five `cron` fields in local time, @daily, \"@every 6h\" and the like")
	flags.UintVar(&s.keep, "backup-keep", 48, "the `count` of backups to keep; 0 means all")
	s.keys.addFlags(cmd, "backup-")
	must(cmd.MarkFlagDirname("backup-dir"))
}

// prepare finds a mistake at the start, and not at the first backup.
func (s *scheduledBackups) prepare(a *app, dir *state.Dir) (func(context.Context, logr.Logger), error) {
	if s.dir == "" {
		if slices.ContainsFunc([]string{"backup-schedule", "backup-keep", "backup-recipient", "backup-passphrase-file"}, s.flags.Changed) {
			return nil, errors.New("the other --backup flags need --backup-dir")
		}
		return func(context.Context, logr.Logger) {}, nil
	}
	schedule, err := backup.ParseSchedule(s.schedule)
	if err != nil {
		return nil, err
	}
	source, err := a.sourceIn(dir, s.keys)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return nil, fmt.Errorf("--backup-dir: %w", err)
	}
	return func(ctx context.Context, log logr.Logger) {
		backup.Series{Source: source, Dir: s.dir, Keep: int(s.keep)}.Run(ctx, schedule, func(file string, err error) {
			if err != nil {
				log.Error(err, "A scheduled backup failed")
				a.warn("a scheduled backup failed: %v", err)
				return
			}
			log.Info("Backed up", "file", filepath.Base(file))
		})
	}, nil
}
