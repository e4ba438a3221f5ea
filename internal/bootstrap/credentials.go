package bootstrap

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/safefile"
	"moorage.dev/moorage/internal/scheme"
)

const requestTimeout = time.Minute

// Kubeconfig is the file that reaches the new cluster's Kubernetes API.
func (p *Plan) Kubeconfig() string { return filepath.Join(p.Dir, "kubeconfig") }

// Talosconfig is the file that reaches its Talos API.
func (p *Plan) Talosconfig() string { return filepath.Join(p.Dir, "talosconfig") }

// SecretsFile has the keys from which both can be made again.
func (p *Plan) SecretsFile() string { return filepath.Join(p.Dir, secretsKey) }

// checkDir keeps another cluster's credentials from being overwritten. The secrets are written first, and tell whose they are.
func (p *Plan) checkDir() error {
	secrets, err := os.ReadFile(p.SecretsFile())
	if err == nil && p.identity != nil && bytes.Equal(secrets, p.identity.Data[secretsKey]) {
		return nil
	}
	for _, path := range []string{p.SecretsFile(), p.Talosconfig(), p.Kubeconfig()} {
		if _, err := os.Lstat(path); err == nil {
			return fmt.Errorf("%s may be another cluster's; move it away, or name another directory with --output-dir", path)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// writeCredentials issues new certificates each time, and connects with them.
func (p *Plan) writeCredentials(ctx context.Context) error {
	nodes, secrets := p.nodes(), p.identity.Data[secretsKey]
	if len(nodes) < len(p.machines) {
		return errors.New("a machine has no address in its status; see `moorage status`")
	}
	talosconfig, err := p.talosctl.talosconfig(ctx, p.Metadata.Name, p.address(), secrets, nodes)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(p.Dir, 0o700); err != nil {
		return err
	}
	if err := safefile.Write(p.SecretsFile(), secrets); err != nil {
		return err
	}
	if err := safefile.Write(p.Talosconfig(), talosconfig); err != nil {
		return err
	}
	var kubeconfig []byte
	err = p.await(ctx, func() (err error) {
		for _, node := range nodes {
			if kubeconfig, err = p.talosctl.kubeconfig(ctx, p.Talosconfig(), node); err == nil {
				return nil
			}
		}
		return fmt.Errorf("waiting for Talos to answer at port 50000: %w", err)
	})
	if err != nil {
		return err
	}
	if p.config, err = clientcmd.RESTConfigFromKubeConfig(kubeconfig); err != nil {
		return fmt.Errorf("reading Talos's kubeconfig: %w", err)
	}
	p.config.QPS, p.config.Timeout, p.config.WarningHandler = -1, requestTimeout, rest.NoWarnings{}
	if p.target, err = client.New(p.config, client.Options{Scheme: scheme.New()}); err != nil {
		return err
	}
	return safefile.Write(p.Kubeconfig(), kubeconfig)
}
