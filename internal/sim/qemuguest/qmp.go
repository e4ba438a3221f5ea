package qemuguest

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	qmpPatience = time.Minute
	qmpInterval = 50 * time.Millisecond
)

// object is the arguments of a QMP command. QEMU's command line takes the same, as JSON.
type object map[string]any

func (o object) String() string {
	text, _ := json.Marshal(o) // It holds only strings, numbers and its like.
	return string(text)
}

// execute runs a command of the QEMU Machine Protocol. It waits for a QEMU that is still starting.
func execute(ctx context.Context, socket, command string, arguments object) error {
	var conn net.Conn
	err := retry(ctx, func() (err error) { conn, err = new(net.Dialer).DialContext(ctx, "unix", socket); return err })
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	if err := conn.SetDeadline(time.Now().Add(qmpPatience)); err != nil {
		return err
	}
	replies := json.NewDecoder(conn)
	for _, request := range []object{{"execute": "qmp_capabilities"}, {"execute": command, "arguments": arguments}} {
		if _, err := fmt.Fprintln(conn, request); err != nil {
			return fmt.Errorf("%s: %w", command, err)
		}
		if err := awaitReply(replies); err != nil {
			return fmt.Errorf("%s: %w", command, err)
		}
	}
	return nil
}

// awaitReply skips the greeting and events.
func awaitReply(replies *json.Decoder) error {
	for {
		var reply struct {
			Return json.RawMessage
			Error  *struct{ Desc string }
		}
		switch err := replies.Decode(&reply); {
		case err != nil:
			return err
		case reply.Error != nil:
			return fmt.Errorf("QEMU refused: %s", reply.Error.Desc)
		case reply.Return != nil:
			return nil
		}
	}
}

// retry returns the last result of try.
func retry(ctx context.Context, try func() error) (err error) {
	_ = wait.PollUntilContextTimeout(ctx, qmpInterval, qmpPatience, true, func(context.Context) (bool, error) {
		err = try()
		return err == nil, nil
	})
	return err
}
