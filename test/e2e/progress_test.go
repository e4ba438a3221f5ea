package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	reportEvery = time.Minute
	// standing prints the pods that are not ready, and the latest warnings.
	standing = `kubectl --request-timeout 10s get pods -A --no-headers | grep -Ev ' ([0-9])/\1 |Completed' || true
		kubectl --request-timeout 10s events -A --types Warning --no-headers | tail -n 5`
)

// wait repeats check until it passes, and says when it did. In a long wait it says where the cluster stands.
func (c cluster) wait(what string, check func() error) {
	c.T.Helper()
	elapsed := func() time.Duration { return time.Since(c.started).Round(time.Second) }
	began := time.Now()
	for reported := began; ; time.Sleep(time.Second/2 + time.Since(began)/50) { // Each try may start a large program.
		err := check()
		if err == nil {
			c.T.Logf("%s: %s", elapsed(), what)
			return
		}
		if c.fault != nil {
			require.NoError(c.T, c.fault())
		}
		require.Less(c.T, time.Since(began), c.patience, "waiting until %s: %v", what, err)
		if time.Since(reported) > reportEvery {
			text, _ := c.Try(standing)
			c.T.Logf("%s: waiting until %s: %v\n%s", elapsed(), what, err, text)
			reported = time.Now()
		}
	}
}

// until waits for a script to succeed and print text.
func (c cluster) until(what, script, text string) {
	c.T.Helper()
	c.wait(what, func() error {
		output, err := c.Try(script)
		if err == nil && !strings.Contains(output, text) {
			return fmt.Errorf("%q lacks %q", output, text)
		}
		return err
	})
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
