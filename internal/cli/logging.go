package cli

import (
	"io"
	"log/slog"
	"path/filepath"

	"github.com/go-logr/logr"
	"gopkg.in/natefinch/lumberjack.v2"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"

	"moorage.dev/moorage/internal/state"
)

const (
	logFileMiB = 16
	logFiles   = 4
)

func logPath(dir *state.Dir) string { return filepath.Join(dir.Logs(), "moorage.log") }

// startLog logs to a file in the state directory.
func (a *app) startLog(dir *state.Dir, verbose bool) logr.Logger {
	var w io.Writer = &lumberjack.Logger{Filename: logPath(dir), MaxSize: logFileMiB, MaxBackups: logFiles - 1}
	if verbose {
		w = io.MultiWriter(w, a.errOut)
	}
	return logTo(slog.NewTextHandler(w, nil))
}

// startManagerLog stops at level 4, because at higher ones the Kubernetes client logs the bodies of Secrets.
func (a *app) startManagerLog(format string, verbosity int) logr.Logger {
	options := &slog.HandlerOptions{Level: slog.Level(-min(max(verbosity, 0), 4))}
	var handler slog.Handler = slog.NewJSONHandler(a.errOut, options)
	if format == "text" {
		handler = slog.NewTextHandler(a.errOut, options)
	}
	return logTo(handler)
}

// logTo gives one handler the messages of every library.
func logTo(handler slog.Handler) logr.Logger {
	log := logr.FromSlogHandler(handler)
	slog.SetDefault(slog.New(handler))
	ctrl.SetLogger(log)
	klog.SetLogger(log)
	return log
}
