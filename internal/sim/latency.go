package sim

import "time"

// Latency is how long things take. With the zero value a task has ended by the time its call returns.
type Latency struct {
	Request     time.Duration
	LinkedClone time.Duration
	Upload      time.Duration
	// Import is for each disk that is imported or copied.
	Import time.Duration
	// Task is for any other disk or config task.
	Task    time.Duration
	Start   time.Duration
	Stop    time.Duration
	Destroy time.Duration
	// Allocate is how long making, freeing or renaming a disk holds its storage's lock.
	Allocate time.Duration
	// ListPerVolume is what each volume on a storage adds to a listing of its content.
	ListPerVolume time.Duration
	// HARound is the time that the HA manager takes to notice a change.
	HARound time.Duration
	// Statistics is the time between the rounds that feed /cluster/resources.
	Statistics time.Duration
	// LockTimeout is how long a call or task waits for a guest's file lock or a storage's lock.
	LockTimeout time.Duration
	// Unauthorized delays every 401.
	Unauthorized time.Duration
}

// TypicalLatency is an assumed profile of a healthy cluster. Its last four figures are Proxmox's own.
var TypicalLatency = Latency{
	Request:      10 * time.Millisecond,
	LinkedClone:  1500 * time.Millisecond,
	Upload:       300 * time.Millisecond,
	Import:       time.Second,
	Task:         500 * time.Millisecond,
	Start:        1500 * time.Millisecond,
	Stop:         time.Second,
	Destroy:      time.Second,
	HARound:      10 * time.Second,
	Statistics:   10 * time.Second,
	LockTimeout:  10 * time.Second,
	Unauthorized: 3 * time.Second,
}
