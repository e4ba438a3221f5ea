package main

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"os"
	"time"
)

// serve is an admission webhook that refuses everything, and an aggregated API that greets its caller.
// Both answers name the pod.
func serve() error {
	pod, err := os.Hostname()
	if err != nil {
		return err
	}
	frontProxy, err := readAuthority("/tls/front-proxy-ca.crt")
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /refuse", func(w http.ResponseWriter, r *http.Request) {
		var review struct{ Request struct{ UID string } }
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		reply(w, `{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview",
			"response": {"uid": %q, "allowed": false, "status": {"message": "refused by %s"}}}`, review.Request.UID, pod)
	})
	mux.HandleFunc("GET /apis/e2e.example/v1", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, `{"apiVersion": "v1", "kind": "APIResourceList", "groupVersion": "e2e.example/v1",
			"resources": [{"name": "greetings", "kind": "Greeting", "verbs": ["get"]}]}`)
	})
	mux.HandleFunc("GET /apis/e2e.example/v1/greetings/{name}", func(w http.ResponseWriter, r *http.Request) {
		// As for any aggregated API, only the front proxy's certificate vouches for the header.
		if len(r.TLS.VerifiedChains) == 0 {
			http.Error(w, "no client certificate", http.StatusUnauthorized)
			return
		}
		reply(w, `{"from": %q, "to": %q}`, pod, r.Header.Get("X-Remote-User"))
	})
	server := &http.Server{
		Addr: ":8443", Handler: mux, ReadHeaderTimeout: time.Minute,
		TLSConfig: &tls.Config{ClientAuth: tls.VerifyClientCertIfGiven, ClientCAs: frontProxy},
	}
	log.Printf("%s is serving", pod)
	return server.ListenAndServeTLS("/tls/tls.crt", "/tls/tls.key")
}

func reply(w http.ResponseWriter, format string, args ...any) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = fmt.Fprintf(w, format, args...)
}

func readAuthority(path string) (*x509.CertPool, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(text) {
		return nil, fmt.Errorf("%s holds no certificate", path)
	}
	return pool, nil
}
