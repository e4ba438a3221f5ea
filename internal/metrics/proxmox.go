package metrics

import (
	"strconv"
	"time"

	"moorage.dev/moorage/internal/proxmox"
)

type observer struct {
	*instruments
	site string
}

func (m *instruments) observer(site string) proxmox.Observer {
	m.tasksRunning.WithLabelValues(site)
	return observer{m, site}
}

func (o observer) Called(method, route string, status int, took time.Duration) {
	code := "none"
	if status != 0 {
		code = strconv.Itoa(status)
		o.callTimes.WithLabelValues(o.site, method).Observe(took.Seconds())
	}
	o.calls.WithLabelValues(o.site, method, route, code).Inc()
}

func (o observer) TaskBegan(taskType string) func(proxmox.TaskResult) {
	began, running := time.Now(), o.tasksRunning.WithLabelValues(o.site)
	running.Inc()
	o.taskTimes.WithLabelValues(o.site, taskType, string(proxmox.TaskFailed)) // A rate misses a series' first failure otherwise.
	return func(result proxmox.TaskResult) {
		running.Dec()
		o.taskTimes.WithLabelValues(o.site, taskType, string(result)).Observe(time.Since(began).Seconds())
	}
}
