package main

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"time"
)

const serviceAccount = "/var/run/secrets/kubernetes.io/serviceaccount/"

// service is the part of a Service that the stand-ins read.
type service struct {
	Metadata struct{ Name, Namespace string }
	Spec     struct{ ClusterIP string }
	Status   struct {
		LoadBalancer struct{ Ingress []struct{ IP netip.Addr } }
	}
}

// newAPIClient trusts the cluster's authority. With client-go, every test would link and pull a far larger program.
func newAPIClient() (*http.Client, error) {
	ca, err := readAuthority(serviceAccount + "ca.crt")
	if err != nil {
		return nil, err
	}
	return &http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: ca}}}, nil
}

// list reads a collection with the pod's ServiceAccount.
func list[T any](ctx context.Context, api *http.Client, path string) ([]T, error) {
	token, err := os.ReadFile(serviceAccount + "token")
	if err != nil {
		return nil, err
	}
	server := net.JoinHostPort(os.Getenv("KUBERNETES_SERVICE_HOST"), os.Getenv("KUBERNETES_SERVICE_PORT"))
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+server+path, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+string(token))
	response, err := api.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("listing %s: %s", path, response.Status)
	}
	var collection struct{ Items []T }
	err = json.NewDecoder(response.Body).Decode(&collection)
	return collection.Items, err
}
