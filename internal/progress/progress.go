// Package progress shows long work: redrawn in place on a terminal, and as one line for each change elsewhere.
package progress

import (
	"fmt"
	"io"
	"sync"
	"time"
)

// State is how far an item has come.
type State int

// The states of an item.
const (
	Working State = iota
	Blocked
	Done
)

// Item is one thing that is being waited for. Its text may come from anywhere.
type Item struct {
	// Name tells the item from the others.
	Name   string
	State  State
	Detail string
	// Depth indents the item on a terminal.
	Depth int
}

// Display shows a changing list of items. Nothing else may write to its terminal until it is closed.
type Display struct {
	mu      sync.Mutex
	out     io.Writer
	elapsed func() time.Duration
	items   []Item
	screen  *screen // nil unless out is a terminal
	stop    func()
}

// New starts a display on w. The caller must close it.
func New(w io.Writer) *Display {
	start := time.Now()
	d := &Display{out: w, elapsed: func() time.Duration { return time.Since(start) }, stop: func() {}}
	if fd, ok := terminal(w); ok {
		d.screen = newScreen(fd, PaletteFor(w))
		d.animate()
	}
	return d
}

// Step shows one piece of work for as long as it runs, and returns its error. Work may call report to say what it is doing.
func Step(w io.Writer, name string, work func(report func(detail string)) error) error {
	d := New(w)
	defer d.Close()
	d.Show(Item{Name: name})
	if err := work(func(detail string) { d.Show(Item{Name: name, Detail: detail}) }); err != nil {
		d.Show(Item{Name: name, State: Blocked, Detail: "failed"})
		return err
	}
	d.Show(Item{Name: name, State: Done, Detail: "done"})
	return nil
}

// Show replaces the items.
func (d *Display) Show(items ...Item) {
	d.mu.Lock()
	defer d.mu.Unlock()
	known := make(map[Item]bool, len(d.items))
	for _, item := range d.items {
		known[item] = true
	}
	d.items = make([]Item, len(items))
	for i, item := range items {
		item.Name, item.Detail = Line(item.Name), Line(item.Detail)
		d.items[i] = item
		if d.screen == nil && !known[item] {
			_, _ = fmt.Fprintf(d.out, "[%4ds] %s\n", d.elapsed()/time.Second, item.text())
		}
	}
}

// Close leaves the last items on the terminal, in full. Only its first call does anything.
func (d *Display) Close() { d.stop() }

func (d *Display) animate() {
	quit := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		ticker := time.NewTicker(frameInterval)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				d.draw(d.screen.frame)
			case <-quit:
				d.draw(d.screen.lastFrame)
				return
			}
		}
	})
	d.stop = sync.OnceFunc(func() {
		close(quit)
		drawing.Wait()
	})
}

func (d *Display) draw(render func([]Item, time.Duration) string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	_, _ = io.WriteString(d.out, render(d.items, d.elapsed()))
}

func (i Item) text() string {
	if i.Detail == "" {
		return i.Name
	}
	return i.Name + ": " + i.Detail
}
