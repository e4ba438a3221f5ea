package sim

import (
	"cmp"
	"slices"
	"strings"
)

var upidPattern = whole(`UPID:` + dnsLabel + `:[0-9A-Fa-f]{8}:[0-9A-Fa-f]{8,9}:[0-9A-Fa-f]{8}:[^:\s]+:[^:\s]*:[^:\s]+:`)

func taskRoutes() []route {
	paging := schema{"start": integer.atLeast(0), "limit": integer.atLeast(0)}
	return []route{
		{endpoint: "GET /nodes/{node}/tasks", allow: anyone, run: listTasks, params: paging.with(schema{
			"source": oneOf("archive", "active", "all"), "vmid": vmID, "typefilter": text, "userfilter": text,
			"errors": boolean, "since": integer, "until": integer,
		})},
		{endpoint: "GET /nodes/{node}/tasks/{upid}/status", allow: anyone, run: readTaskStatus},
		{endpoint: "GET /nodes/{node}/tasks/{upid}/log", allow: anyone, run: readTaskLog, params: paging},
	}
}

// owns tells whether the caller started a task. Another token of the same user did not.
func (c *call) owns(t *task) bool {
	return c.caller == t.caller || c.caller == userOf(t.caller)
}

func (t *task) describe() object {
	user, token, _ := strings.Cut(t.caller, "!")
	return object{
		"upid": t.upid, "node": t.host, "pid": t.pid, "pstart": t.pstart, "starttime": t.started.Unix(),
		"type": t.kind, "id": t.subject, "user": user,
	}.setText("tokenid", token)
}

func listTasks(c *call) (any, error) {
	var tasks []*task
	source := cmp.Or(c.params["source"], "archive")
	if source != "active" {
		tasks = append(tasks, c.tasks.ended...)
	}
	if source != "archive" {
		tasks = append(tasks, c.tasks.running...)
	}
	auditor := c.can("/nodes/"+c.host.Name, "Sys.Audit")
	tasks = slices.DeleteFunc(tasks, func(t *task) bool {
		return t.host != c.host.Name || (!auditor && !c.owns(t)) || !t.matches(c.params)
	})
	slices.Reverse(tasks)
	list := []object{}
	start, end := window(len(tasks), c.params.integer("start"), c.params.integerOr("limit", 50))
	for _, t := range tasks[start:end] {
		entry := t.describe()
		if t.exitStatus == "" {
			// Proxmox splits user and token only for ended tasks.
			delete(entry, "tokenid")
			entry["user"], entry["status"] = t.caller, "RUNNING"
		} else {
			entry["endtime"], entry["status"] = t.ended.Unix(), t.exitStatus
		}
		list = append(list, entry)
	}
	return page{Data: list, Total: len(tasks)}, nil
}

func (t *task) matches(filter values) bool {
	started := int(t.started.Unix())
	return cmp.Or(filter["vmid"], t.subject) == t.subject &&
		cmp.Or(filter["typefilter"], t.kind) == t.kind &&
		strings.Contains(strings.ToLower(t.caller), strings.ToLower(filter["userfilter"])) &&
		(!filter.flag("errors") || t.exitStatus != "OK") &&
		filter.integerOr("since", started) <= started && started <= filter.integerOr("until", started)
}

func window(length, start, limit int) (from, to int) {
	from = min(start, length)
	return from, min(from+limit, length)
}

func (c *call) findTask() (*task, error) {
	if !upidPattern.MatchString(c.params["upid"]) {
		return nil, badParam("upid", "unable to parse worker upid")
	}
	t := c.tasks.byUPID[c.params["upid"]]
	if t == nil || t.host != c.host.Name {
		return nil, badParam("upid", "no such task")
	}
	if c.owns(t) {
		return t, nil
	}
	return t, c.require("/nodes/"+c.host.Name, "Sys.Audit")
}

func readTaskStatus(c *call) (any, error) {
	t, err := c.findTask()
	if err != nil {
		return nil, err
	}
	status := t.describe().setText("exitstatus", t.exitStatus)
	if status["status"] = "stopped"; t.exitStatus == "" {
		status["status"] = "running"
	}
	return status, nil
}

func readTaskLog(c *call) (any, error) {
	t, err := c.findTask()
	if err != nil {
		return nil, err
	}
	log := t.log
	if len(log) == 0 {
		log = []string{"no content"}
	}
	lines := []object{}
	start, end := window(len(log), c.params.integer("start"), cmp.Or(c.params.integerOr("limit", 50), len(log)))
	for i := start; i < end; i++ {
		lines = append(lines, object{"n": i + 1, "t": log[i]})
	}
	return page{Data: lines, Total: len(log)}, nil
}
