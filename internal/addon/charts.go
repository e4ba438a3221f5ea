package addon

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/singleflight"
	"k8s.io/utils/lru"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

const (
	maxCachedCharts = 32
	downloadTimeout = time.Minute
)

// charts downloads each chart once for all clusters, and keeps it in memory.
type charts struct {
	archives  *lru.Cache
	downloads singleflight.Group
}

func newCharts() *charts { return &charts{archives: lru.New(maxCachedCharts)} }

// cached returns nil for a chart that has not been downloaded.
func (c *charts) cached(chart v1alpha1.Chart) []byte {
	entry, _ := c.archives.Get(chart)
	archive, _ := entry.([]byte)
	return archive
}

func (c *charts) get(ctx context.Context, chart v1alpha1.Chart) ([]byte, error) {
	// Other clusters may be waiting for the download, so it does not end with this one's turn.
	shared := c.downloads.DoChan(fmt.Sprint(chart), func() (any, error) { return c.download(context.WithoutCancel(ctx), chart) })
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case result := <-shared:
		return result.Val.([]byte), result.Err
	}
}

func (c *charts) download(ctx context.Context, chart v1alpha1.Chart) ([]byte, error) {
	if archive := c.cached(chart); archive != nil {
		return archive, nil
	}
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	fetch := fromIndex
	if strings.HasPrefix(chart.Repository, ociScheme) {
		fetch = fromRegistry
	}
	archive, err := fetch(ctx, chart)
	if err == nil && !bytes.HasPrefix(archive, gzipMagic) {
		err = errors.New("the repository sent something other than a chart archive")
	}
	if err != nil {
		return nil, unavailable(chart, err)
	}
	c.archives.Add(chart, archive)
	return archive, nil
}

var gzipMagic = []byte{0x1f, 0x8b}

func unavailable(chart v1alpha1.Chart, cause error) error {
	return condition.Blocked("ChartUnavailable", "cannot get %s %s from %s: %v; ask the operator to check that repository, or to name another",
		chart.Name, chart.Version, chart.Repository, cause).Polled()
}
