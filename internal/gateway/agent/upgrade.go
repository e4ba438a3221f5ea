package agent

import (
	"context"
	"errors"
	"time"
)

var errUpdated = errors.New("updated")

// upgrade returns errUpdated once the program that the plane offers is installed.
func (a *agent) upgrade(ctx context.Context) error {
	for a.Installer != "" && sleep(ctx, checkInterval) {
		config := a.config.Load()
		if config == nil || config.Program == "" || config.Program == a.Program {
			continue
		}
		err := run(ctx, time.Hour, a.Installer, "install", config.Program)
		if err == nil {
			a.Log.Info("Ending, to be started as the new program", "digest", config.Program)
			return errUpdated
		}
		a.Log.Warn("Cannot install the new program", "error", err)
		sleep(ctx, retryInterval)
	}
	return nil
}
