package e2e

import (
	"fmt"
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
