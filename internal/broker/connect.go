package broker

import (
	"context"
	"errors"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/cluster-api/util/kubeconfig"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/scheme"
)

// Connect returns a client of a cluster's own API, with no cache. timeout bounds each request.
func Connect(ctx context.Context, reader client.Reader, cluster client.ObjectKey, timeout time.Duration) (client.Client, error) {
	data, err := kubeconfig.FromSecret(ctx, reader, cluster)
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.RESTConfigFromKubeConfig(data)
	if err != nil {
		return nil, err
	}
	// The namespace's users may write that Secret.
	if config.ExecProvider != nil || config.AuthProvider != nil || config.BearerTokenFile+config.CertFile+config.KeyFile != "" {
		return nil, errors.New("its kubeconfig runs a program or reads a file; put the credentials themselves in it")
	}
	// Discovery takes no context.
	config.Timeout, config.QPS, config.WarningHandlerWithContext = timeout, -1, rest.NoWarnings{}
	return client.New(config, client.Options{Scheme: scheme.New()})
}
