package bootstrap

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"strings"
	"time"

	"sigs.k8s.io/yaml"
)

const (
	// talosContract is the form of the configuration. Any later talosctl can write it, and any later Talos read it.
	talosContract   = "v1.12"
	apiServerPort   = 6443
	talosctlTimeout = time.Minute
	// maxComplaintBytes bounds what an error repeats of talosctl's.
	maxComplaintBytes = 600
)

// talosctl is the path of Talos's own program.
type talosctl string

func findTalosctl() (talosctl, error) {
	path, err := exec.LookPath("talosctl")
	if err != nil {
		return "", fmt.Errorf("talosctl is not on PATH; install %s or later", talosContract)
	}
	return talosctl(path), nil
}

// input names the file that has the nth input of a run. It is a pipe, so that no secret is in an argument or left on disk.
func input(n int) string { return fmt.Sprint("/dev/fd/", 3+n) }

func (t talosctl) run(ctx context.Context, args []string, inputs ...[]byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, talosctlTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, string(t), args...)
	for _, content := range inputs {
		r, w, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		defer func() { _ = r.Close() }()
		go func() { _, _ = w.Write(content); _ = w.Close() }()
		cmd.ExtraFiles = append(cmd.ExtraFiles, r)
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	switch {
	case err == nil:
		return output, nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return nil, fmt.Errorf("talosctl %s got no answer", args[0])
	case ctx.Err() != nil:
		return nil, ctx.Err()
	}
	complaint := strings.Join(strings.Fields(strings.TrimPrefix(stderr.String(), "generating PKI and tokens")), " ")
	return nil, fmt.Errorf("talosctl %s: %.*s (%w)", args[0], maxComplaintBytes, complaint, err)
}

func (t talosctl) newSecrets(ctx context.Context) ([]byte, error) {
	return t.run(ctx, []string{"gen", "secrets", "--talos-version", talosContract, "--output-file", "-"})
}

func generate(what, name, address string) []string {
	endpoint := netip.AddrPortFrom(netip.MustParseAddr(address), apiServerPort)
	return []string{
		"gen", "config", name, "https://" + endpoint.String(), "--output-types", what, "--output", "-",
		"--talos-version", talosContract, "--with-secrets", input(0),
	}
}

// machineConfig returns a configuration that talosctl has also validated.
func (t talosctl) machineConfig(ctx context.Context, name, address, kubernetes string, secrets []byte, patches []any) ([]byte, error) {
	args := append(generate("controlplane", name, address), "--kubernetes-version", strings.TrimPrefix(kubernetes, "v"),
		"--with-docs=false", "--with-examples=false", "--with-cluster-discovery=false")
	inputs := [][]byte{secrets}
	for _, patch := range patches {
		text, err := json.Marshal(patch)
		if err == nil {
			text, err = yaml.JSONToYAML(text)
		}
		if err != nil {
			return nil, err
		}
		args, inputs = append(args, "--config-patch-control-plane", "@"+input(len(inputs))), append(inputs, text)
	}
	config, err := t.run(ctx, args, inputs...)
	if err != nil {
		return nil, err
	}
	_, err = t.run(ctx, []string{"validate", "--mode", "cloud", "--config", input(0)}, config)
	return config, err
}

// talosconfig has the nodes' own addresses, since the floating one is gone whenever etcd is in trouble.
func (t talosctl) talosconfig(ctx context.Context, name, address string, secrets []byte, nodes []string) ([]byte, error) {
	text, err := t.run(ctx, generate("talosconfig", name, address), secrets)
	if err != nil {
		return nil, err
	}
	var config struct {
		Context  string            `json:"context"`
		Contexts map[string]values `json:"contexts"`
	}
	if yaml.Unmarshal(text, &config) != nil || config.Contexts[name] == nil {
		return nil, errors.New("talosctl gen config did not print a talosconfig")
	}
	config.Contexts[name]["endpoints"], config.Contexts[name]["nodes"] = nodes, nodes[:1]
	return yaml.Marshal(config)
}

func (t talosctl) call(ctx context.Context, talosconfig, node string, args ...string) ([]byte, error) {
	return t.run(ctx, append(args, "--talosconfig", talosconfig, "--endpoints", node, "--nodes", node))
}

// bootstrap starts etcd on a node, unless that has etcd's data.
func (t talosctl) bootstrap(ctx context.Context, talosconfig, node string) error {
	_, err := t.call(ctx, talosconfig, node, "bootstrap")
	if err != nil && strings.Contains(err.Error(), "code = AlreadyExists") {
		return nil
	}
	return err
}

// etcdVoters counts the members whose last column, LEARNER, is false.
func (t talosctl) etcdVoters(ctx context.Context, talosconfig, node string) (count int, err error) {
	table, err := t.call(ctx, talosconfig, node, "etcd", "members")
	for row := range strings.Lines(string(table)) {
		if strings.HasSuffix(strings.TrimSpace(row), " false") {
			count++
		}
	}
	return count, err
}

func (t talosctl) kubeconfig(ctx context.Context, talosconfig, node string) ([]byte, error) {
	return t.call(ctx, talosconfig, node, "kubeconfig", "-", "--merge=false")
}
