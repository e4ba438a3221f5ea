package scale

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/netip"
	"path"
	"path/filepath"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"moorage.dev/moorage/internal/kubebin"
	"moorage.dev/moorage/internal/kubeproc"
	"moorage.dev/moorage/internal/pki"
)

// memberLabel says which cluster an object of the shared API server is in.
const memberLabel = "bench.moorage.dev/cluster"

// apart are the resources of which each cluster sees only its own. Of the others, all clusters want the same objects.
var apart = []string{"nodes", "csinodes", "persistentvolumeclaims", "persistentvolumes", "volumeattachments"}

var loopback = netip.MustParseAddr("127.0.0.1")

// startSharedAPI starts the one API server behind all clusters. Nothing there minds that Nodes send no heartbeats.
func (r *run) startSharedAPI(ctx context.Context) error {
	binaries, findErr := kubebin.Finder{}.Find(ctx, kubebin.DefaultVersion)
	key, keyErr := pki.NewKey()
	port, portErr := kubeproc.FreePort(ctx, loopback)
	if err := errors.Join(findErr, keyErr, portErr); err != nil {
		return err
	}
	server, err := kubeproc.Start(ctx, kubeproc.Config{
		Dir: filepath.Join(r.Dir, "shared"), Binaries: binaries, Port: port, CA: r.fronts.ca, ServiceAccountKey: key, DieWithParent: true,
		APIServerFlags: []string{"--allow-privileged=true"}, // for the node plugin
		// The binder's own rate limit would be what is measured.
		Controllers: []string{"persistentvolume-binder-controller"}, ControllerManagerFlags: []string{"--kube-api-qps=-1"},
	})
	if err != nil {
		return err
	}
	r.undo, r.shared = append(r.undo, server.Stop), server.RESTConfig()
	r.shared.ContentType = runtime.ContentTypeProtobuf
	return nil
}

// view makes the shared API server look like one cluster's.
func view(cluster string, shared http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch resource := path.Base(r.URL.Path); {
		case r.Method == http.MethodGet && slices.Contains(apart, resource):
			query, selector := r.URL.Query(), memberLabel+"="+cluster
			if asked := query.Get("labelSelector"); asked != "" {
				selector += "," + asked
			}
			query.Set("labelSelector", selector)
			r.URL.RawQuery = query.Encode()
		case r.Method == http.MethodPost && resource == "persistentvolumes":
			if err := labelVolume(r, cluster); err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
				return
			}
		}
		shared.ServeHTTP(w, r)
	})
}

func labelVolume(r *http.Request, cluster string) error {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return err
	}
	volume := &corev1.PersistentVolume{}
	if err := runtime.DecodeInto(scheme.Codecs.UniversalDeserializer(), body, volume); err != nil {
		return err
	}
	metav1.SetMetaDataLabel(&volume.ObjectMeta, memberLabel, cluster)
	body, err = runtime.Encode(scheme.Codecs.LegacyCodec(corev1.SchemeGroupVersion), volume)
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	r.Header.Set("Content-Type", runtime.ContentTypeJSON)
	return err
}

func member(cluster, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Labels: map[string]string{memberLabel: cluster}}
}
