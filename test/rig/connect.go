package rig

import (
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/scheme"
)

// Connect returns a client for a kubeconfig file, which is neither throttled nor prints warnings.
func Connect(t testing.TB, kubeconfig string) (*rest.Config, client.Client) {
	t.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	require.NoError(t, err)
	config.QPS, config.WarningHandlerWithContext = -1, rest.NoWarnings{}
	c, err := client.New(config, client.Options{Scheme: scheme.New()})
	require.NoError(t, err)
	return config, c
}
