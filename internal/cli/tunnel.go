package cli

import (
	"net/netip"
	"path/filepath"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"

	"moorage.dev/moorage/internal/tunnel"
)

func newTunnelAgentCommand(a *app) *cobra.Command {
	var server, node, dir string
	cmd := &cobra.Command{
		Use:    "tunnel-agent",
		Short:  "Carry a hosted API server's connections into this node's network",
		Hidden: true, // Moorage runs it on the workers.
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			agent := tunnel.Agent{Server: server, Credentials: tunnel.Credentials{
				CAFile:   filepath.Join(dir, corev1.ServiceAccountRootCAKey),
				CertFile: filepath.Join(dir, corev1.TLSCertKey),
				KeyFile:  filepath.Join(dir, corev1.TLSPrivateKeyKey),
			}}
			agent.Node, _ = netip.ParseAddr(node) // A new Node may have no address yet.
			printLine(a.errOut, "Keeping a tunnel to %s.", server)
			return agent.Run(cmd.Context())
		},
	}
	cmd.Flags().StringVar(&server, "server", "", "the tunnel's `host:port`")
	cmd.Flags().StringVar(&node, "node-address", "", "this node's `address`")
	cmd.Flags().StringVar(&dir, "credentials", "", "the `directory` with ca.crt, tls.crt and tls.key")
	must(cmd.MarkFlagRequired("server"))
	must(cmd.MarkFlagRequired("credentials"))
	return cmd
}
