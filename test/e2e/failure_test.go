package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func logIfFailed(t *testing.T, what, text string) {
	if t.Failed() {
		t.Logf("the end of %s:\n%s", what, text[max(0, len(text)-32<<10):])
	}
}

// explainFailure says where the cluster of a failed test stands.
func (c cluster) explainFailure() {
	if c.T.Failed() {
		text, err := c.Try("kubectl --request-timeout 10s get nodes,pods,pvc,volumeattachments,events -A -o wide; " + c.moorage("status"))
		logIfFailed(c.T, "the state of "+c.name, fmt.Sprint(text, err))
		c.hold()
	}
}

func (c cluster) shellScript() string { return filepath.Join(c.Dir, c.name+".sh") }

// offerShell lets a person into the test's network and environment.
func (c cluster) offerShell() {
	c.T.Helper()
	c.Write(filepath.Base(c.shellScript()), fmt.Sprintf(`cd '%s' && exec nsenter --net=%s env '%s' sh "$@"`+"\n",
		c.Dir, os.Getenv(envIsolated), strings.Join(c.Env, "' '")))
	c.T.Logf("for a shell with this cluster's kubectl and moorage: sh %s", c.shellScript())
}

// hold puts off the teardown, if that was asked for.
func (c cluster) hold() {
	if os.Getenv(envHold) == "" {
		return
	}
	c.T.Logf("everything keeps running until you remove %s", c.shellScript())
	for ; ; time.Sleep(time.Second) {
		if _, err := os.Stat(c.shellScript()); err != nil {
			return
		}
	}
}
