package backup

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/robfig/cron/v3"
)

// Schedule says when the next backup is due.
type Schedule interface {
	Next(after time.Time) time.Time
}

// ParseSchedule reads five cron fields, or a form such as @daily or @every 6h.
func ParseSchedule(text string) (schedule Schedule, err error) {
	defer func() { // the library panics on a time zone that nothing follows
		if recover() != nil || err == nil && schedule.Next(time.Now()).IsZero() {
			err = errors.New("it names no time")
		}
		if err != nil {
			err = fmt.Errorf("%q is not a schedule (%w); write five cron fields such as \"30 2 * * *\", or @hourly, @daily or \"@every 6h\"", text, err)
		}
	}()
	return cron.ParseStandard(text)
}

// Run adds an archive whenever one is due, and reports each outcome, until ctx ends.
func (s Series) Run(ctx context.Context, schedule Schedule, report func(file string, err error)) {
	for {
		due := schedule.Next(time.Now())
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Until(due)):
		}
		if file, err := s.Add(ctx, time.Now()); ctx.Err() == nil {
			report(file, err)
		}
	}
}
