package soak

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"slices"
	"sync/atomic"
)

// An ear listens for words in what Proxmox answers to Moorage. A fault that was set may have changed nothing, as a
// task's error does to a call that begins no task; one that was heard has hit.
type ear struct {
	words *regexp.Regexp
	heard atomic.Bool
}

// listen takes a regular expression.
func (f *front) listen(words string) *ear {
	e := &ear{words: regexp.MustCompile(words)}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.ears = append(f.ears, e)
	return e
}

func (e *ear) felt() error {
	if !e.heard.Load() {
		return fmt.Errorf("no answer has said %s", e.words)
	}
	return nil
}

// overheard passes an answer's body by the ears. The simulator sends errors over the bare connection, as Proxmox has
// its message in the status line, so that is overheard too.
type overheard struct {
	http.ResponseWriter
	front *front
}

func (f *front) hear(answer []byte) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.ears = slices.DeleteFunc(f.ears, func(e *ear) bool {
		e.heard.Store(e.words.Match(answer))
		return e.heard.Load()
	})
}

func (o overheard) Write(body []byte) (int, error) {
	o.front.hear(body)
	return o.ResponseWriter.Write(body)
}

func (o overheard) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffered, err := http.NewResponseController(o.ResponseWriter).Hijack()
	return overheardConn{conn, o.front}, buffered, err
}

type overheardConn struct {
	net.Conn
	front *front
}

func (o overheardConn) Write(answer []byte) (int, error) {
	o.front.hear(answer)
	return o.Conn.Write(answer)
}
