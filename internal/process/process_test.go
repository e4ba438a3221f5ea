package process

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/testkit"
)

const supervisorEnv = "TEST_SUPERVISOR_SPEC"

// TestMain doubles as a supervisor for the tests to kill.
func TestMain(m *testing.M) {
	text := os.Getenv(supervisorEnv)
	if text == "" {
		os.Exit(m.Run())
	}
	var spec Spec
	if err := json.Unmarshal([]byte(text), &spec); err != nil {
		panic(err)
	}
	p, err := Start(spec)
	if err != nil {
		panic(err)
	}
	fmt.Println(p.PID())
	_, _ = os.Stdin.Read(make([]byte, 1))
}

// chatter keeps writing, which would end it if its output were a pipe to a dead supervisor.
const chatter = `while echo alive && test -d "$PWD"; do sleep 0.05; done`

func script(t *testing.T, text string) Spec {
	t.Helper()
	return Spec{
		Dir: t.TempDir(), Name: "program", Path: "/bin/sh", Args: []string{"-c", text},
		Env: []string{"PATH=" + os.Getenv("PATH")}, DieWithParent: true,
	}
}

func start(t *testing.T, spec Spec) *Process {
	t.Helper()
	p, err := Start(spec)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, p.Stop()) })
	return p
}

func awaitLog(t *testing.T, spec Spec, text string, count int) string {
	t.Helper()
	var log []byte
	testkit.Eventually(t, func() error {
		if log, _ = os.ReadFile(spec.file("logs", ".log")); strings.Count(string(log), text) < count {
			return fmt.Errorf("the log has only %q", log)
		}
		return nil
	})
	return string(log)
}

func gone(pid int) bool {
	_, err := startTime(pid)
	return errors.Is(err, os.ErrProcessDone)
}

func awaitGone(t *testing.T, pid int) {
	t.Helper()
	testkit.Eventually(t, func() error {
		if !gone(pid) {
			return fmt.Errorf("process %d is still running", pid)
		}
		return nil
	})
}

// orphan runs the program under a supervisor of its own, kills that with SIGKILL, and returns the program's id.
func orphan(t *testing.T, spec Spec) (pid int) {
	t.Helper()
	text, err := json.Marshal(spec)
	require.NoError(t, err)
	supervisor := exec.CommandContext(t.Context(), os.Args[0])
	supervisor.Env = []string{supervisorEnv + "=" + string(text)}
	_, err = supervisor.StdinPipe()
	require.NoError(t, err)
	output, err := supervisor.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, supervisor.Start())
	_, err = fmt.Fscan(bufio.NewReader(output), &pid)
	require.NoError(t, err)
	awaitLog(t, spec, "alive", 1)
	require.NoError(t, supervisor.Process.Kill())
	require.Error(t, supervisor.Wait())
	return pid
}

func TestRestartsAndSaysWhy(t *testing.T) {
	spec := script(t, "echo starting; echo out of luck; exit 3")
	p := start(t, spec)
	awaitLog(t, spec, "starting", 3)
	assert.ErrorContains(t, p.Err(), "program ended (exit status 3): ")
}

func TestInheritsNoEnvironmentAndKeepsArguments(t *testing.T) {
	t.Setenv("TEST_SECRET", "hidden")
	spec := script(t, `echo "[$TEST_SECRET] [$0] done"; `+chatter)
	spec.Args = append(spec.Args, `$HOME "a  b"; *`)
	start(t, spec)
	assert.Contains(t, awaitLog(t, spec, "done", 1), `[] [$HOME "a  b"; *] done`)
}

func TestStopIsGracefulAndEndsTheGroup(t *testing.T) {
	spec := script(t, `(trap "" TERM; echo deaf; exec sleep 600) & echo $! >child; trap "echo bye; exit" TERM; echo ready; wait`)
	p := start(t, spec)
	awaitLog(t, spec, "ready", 1)
	awaitLog(t, spec, "deaf", 1)
	text, err := os.ReadFile(filepath.Join(spec.Dir, "child"))
	require.NoError(t, err)
	var child int
	_, err = fmt.Sscan(string(text), &child)
	require.NoError(t, err)

	require.NoError(t, p.Stop())
	assert.True(t, gone(p.PID()))
	awaitLog(t, spec, "bye", 1)
	awaitGone(t, child)
}

func TestStopKillsAfterTheGracePeriod(t *testing.T) {
	spec := script(t, `trap "" TERM; `+chatter)
	spec.GracePeriod = time.Millisecond
	p := start(t, spec)
	awaitLog(t, spec, "alive", 1)
	require.NoError(t, p.Stop())
	assert.True(t, gone(p.PID()))
}

func TestOneSupervisorAtATime(t *testing.T) {
	spec := script(t, chatter)
	p := start(t, spec)
	_, err := Start(spec)
	assert.ErrorContains(t, err, "already supervised")
	assert.ErrorContains(t, StopOrphan(spec.Dir, spec.Name), "already supervised")
	assert.True(t, p.Running())
}

func TestAfterTheSupervisorIsKilled(t *testing.T) {
	survivor := func(t *testing.T) (Spec, int) {
		spec := script(t, chatter)
		spec.DieWithParent = false
		pid := orphan(t, spec)
		awaitLog(t, spec, "alive", strings.Count(awaitLog(t, spec, "alive", 1), "alive")+2)
		return spec, pid
	}
	t.Run("an unchanged program is adopted and supervised", func(t *testing.T) {
		spec, pid := survivor(t)
		p := start(t, spec)
		require.Equal(t, pid, p.PID())
		require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
		testkit.Eventually(t, func() error {
			if p.PID() == pid || !p.Running() {
				return errors.New("not restarted")
			}
			return nil
		})
	})
	t.Run("a changed one is replaced", func(t *testing.T) {
		spec, pid := survivor(t)
		spec.Revision = "2"
		p := start(t, spec)
		assert.True(t, gone(pid))
		assert.True(t, p.Running())
	})
	t.Run("an unwanted one is stopped", func(t *testing.T) {
		spec, pid := survivor(t)
		require.NoError(t, StopOrphan(spec.Dir, spec.Name))
		assert.True(t, gone(pid))
	})
	t.Run("one tied to its parent dies", func(t *testing.T) {
		if runtime.GOOS != "linux" {
			t.Skip("only Linux has a parent-death signal")
		}
		awaitGone(t, orphan(t, script(t, chatter)))
	})
}

func TestAReusedIDIsLeftAlone(t *testing.T) {
	bystander := start(t, script(t, chatter))
	spec := script(t, chatter)
	require.NoError(t, start(t, spec).Stop())
	reused, err := json.Marshal(record{PID: bystander.PID(), Started: "earlier", Fingerprint: spec.fingerprint()})
	require.NoError(t, err)
	for _, text := range [][]byte{reused, reused[:9], nil} {
		require.NoError(t, os.WriteFile(spec.file("run", ".json"), text, 0o600))
		require.NoError(t, StopOrphan(spec.Dir, spec.Name))
		p := start(t, spec)
		assert.NotEqual(t, bystander.PID(), p.PID())
		require.NoError(t, p.Stop())
	}
	assert.True(t, bystander.Running())
	assert.NoError(t, bystander.Err())
}

func TestAnUnrecordedProgramNeverRuns(t *testing.T) {
	marker := filepath.Join(t.TempDir(), "ran")
	run := func(input string) error {
		cmd := exec.CommandContext(t.Context(), "/bin/sh", "-c", gate, "program", "touch", marker)
		cmd.Stdin = strings.NewReader(input)
		return cmd.Run()
	}
	require.Error(t, run(""))
	assert.NoFileExists(t, marker)
	require.NoError(t, run("\n"))
	assert.FileExists(t, marker)
}

func TestMissingProgram(t *testing.T) {
	spec := script(t, "")
	spec.Path = filepath.Join(spec.Dir, "absent")
	_, err := Start(spec)
	assert.ErrorContains(t, err, spec.Path)
	assert.NoError(t, StopOrphan(filepath.Join(spec.Dir, "absent"), "program"))
}

func TestLogsAreBounded(t *testing.T) {
	spec := script(t, fmt.Sprintf("head -c %d /dev/zero; %s", 2*maxLogSize, chatter))
	start(t, spec)
	path := spec.file("logs", ".log")
	testkit.Eventually(t, func() error {
		kept, keptErr := os.Stat(path + ".1")
		log, err := os.Stat(path)
		if err := errors.Join(keptErr, err); err != nil {
			return err
		}
		if kept.Size() != maxLogSize || log.Size() > maxLogSize || log.Size() == 0 {
			return fmt.Errorf("sizes are %d and %d", kept.Size(), log.Size())
		}
		return nil
	})
}
