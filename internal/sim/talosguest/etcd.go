package talosguest

import (
	"errors"
	"os"
	"slices"
	"sync"
)

// An etcdCluster is one control plane. Its members share one real API server, which each of them and the floating address lead to.
type etcdCluster struct {
	// dir holds its data. members are those that have joined, whether they run or not, by their last boot.
	dir     string
	members []*controlPlane
	// leader runs the programs and has the floating addresses, for as long as it runs.
	leader *controlPlane
	// api is set while the API server is ready.
	api *apiServer
	// hosting is held by the member that runs the programs.
	hosting sync.Mutex
}

// join finds the other members as Talos does, by asking the API server at the cluster's endpoint.
func (p *controlPlane) join() bool {
	endpoint, _ := p.resolve(p.config.Cluster.ControlPlane.Endpoint.Hostname()) // No guest has the zero address.
	for _, other := range p.all.running {
		answers := other.serves() && (other.address == endpoint || other.leads() && slices.Contains(other.floating, endpoint))
		if answers && other.secrets.kubernetes.cert.Equal(p.secrets.kubernetes.cert) && other.secrets.etcd.cert.Equal(p.secrets.etcd.cert) {
			p.disk.etcd.CompareAndSwap(nil, other.disk.etcd.Load())
		}
	}
	c := p.disk.etcd.Load()
	if c == nil {
		return false
	}
	if i := slices.IndexFunc(c.members, func(m *controlPlane) bool { return m.disk == p.disk }); i >= 0 {
		c.members[i] = p
	} else {
		c.members = append(c.members, p)
	}
	return true
}

var errHasData = errors.New("etcd data directory is not empty")

// bootstrapEtcd makes a cluster of this node alone, even if there is another that it could have joined.
func (p *controlPlane) bootstrapEtcd() (err error) {
	p.all.change(func() {
		c := &etcdCluster{}
		if p.disk.etcd.Load() != nil {
			err = errHasData
		} else if c.dir, err = os.MkdirTemp("", "talos"); err == nil {
			p.all.clusters = append(p.all.clusters, c)
			p.disk.etcd.Store(c)
		}
	})
	return err
}

// quorum returns the members that run, or nil if they are no majority. It needs the lock.
func (p *controlPlane) quorum() []*controlPlane {
	c := p.disk.etcd.Load()
	if c == nil {
		return nil
	}
	up := slices.DeleteFunc(slices.Clone(p.all.running), func(other *controlPlane) bool { return !slices.Contains(c.members, other) })
	if 2*len(up) <= len(c.members) {
		return nil
	}
	return up
}

// leads holds an election if one is due. It needs the lock.
func (p *controlPlane) leads() bool {
	up, c := p.quorum(), p.disk.etcd.Load()
	if up != nil && !slices.Contains(up, c.leader) {
		c.leader = up[0]
	}
	return up != nil && c.leader == p
}

func (p *controlPlane) serves() bool { return p.quorum() != nil && p.disk.etcd.Load().api != nil }

func (p *controlPlane) api() *apiServer {
	p.all.mu.Lock()
	defer p.all.mu.Unlock()
	return p.disk.etcd.Load().api
}
