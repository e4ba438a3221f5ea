// Package conformance checks a real site from a Ready node to a volume and a load balancer, as a tenant that exists
// only for the run.
package conformance

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/site"
)

const pollPause = 500 * time.Millisecond

// Suite says what to run, and where.
type Suite struct {
	// Client is the management API's, without a cache.
	Client client.Client
	// Tenant is the scratch grant, not yet created. It has one network.
	Tenant *v1alpha1.ProxmoxTenant
	// PodImage has a busybox with httpd and wget on its PATH.
	PodImage string
	// FSType is the volume's file system. Without one, the cluster has the classes that any would.
	FSType string
	// Skip names checks to leave out, with those that need them. See Skippable.
	Skip []string
	// Timeout bounds each check. Patience bounds how long a fault that Moorage reports may last.
	Timeout, Patience time.Duration
	// Waiting is told what a check waits for, and Ended how it came out.
	Waiting func(check, detail string)
	Ended   func(Result)
}

// Outcome is how a check came out.
type Outcome string

// The outcomes.
const (
	Passed  Outcome = "passed"
	Failed  Outcome = "failed"
	Skipped Outcome = "skipped"
)

// Result is one check's.
type Result struct {
	Name    string
	Outcome Outcome
	// Reason is empty for a pass.
	Reason   string
	Duration time.Duration
}

// check shows one thing. Its name is a test case's in reports, so it can never change.
type check struct {
	name string
	// needs names the checks that must have passed.
	needs []string
	// needsPods marks what only a guest that runs containers can show.
	needsPods bool
	run       func(*run, context.Context) error
}

// skip is the error of a check that cannot be made here.
type skip string

func (s skip) Error() string { return string(s) }

var checks = []check{
	{name: "site", run: (*run).checkSite},
	{name: "scratch-space", needs: []string{"site"}, run: (*run).checkScratchSpace},
	{name: "tenant", needs: []string{"scratch-space"}, run: (*run).checkTenant},
	{name: "nodes", needs: []string{"tenant"}, run: (*run).checkNodes},
	{name: "confinement", needs: []string{"nodes"}, run: (*run).checkConfinement},
	{name: "volume-attach", needs: []string{"nodes"}, run: (*run).checkAttach},
	{name: "pod-writes-volume", needs: []string{"volume-attach"}, needsPods: true, run: (*run).checkWriter},
	{name: "pod-logs", needs: []string{"pod-writes-volume"}, needsPods: true, run: (*run).checkLogs},
	{name: "pod-network", needs: []string{"pod-writes-volume"}, needsPods: true, run: (*run).checkPodNetwork},
	{name: "pod-dns", needs: []string{"pod-network"}, needsPods: true, run: (*run).checkPodDNS},
	{name: "load-balancer-address", needs: []string{"nodes"}, run: (*run).checkBalancerAddress},
	{name: "load-balancer-traffic", needs: []string{"load-balancer-address", "pod-writes-volume"}, needsPods: true, run: (*run).checkBalancerTraffic},
	{name: "volume-grow", needs: []string{"volume-attach"}, run: (*run).checkGrow},
	{name: "file-system-grow", needs: []string{"volume-grow", "pod-writes-volume"}, needsPods: true, run: (*run).checkFileSystemGrow},
	{name: "volume-move", needs: []string{"volume-attach"}, run: (*run).checkMove},
	{name: "pod-reads-moved-volume", needs: []string{"volume-move", "pod-writes-volume"}, needsPods: true, run: (*run).checkReader},
	{name: "volume-delete", needs: []string{"volume-attach"}, run: (*run).checkDelete},
}

var cleanup = check{name: "cleanup", run: (*run).checkCleanup}

// Skippable names the checks that a run can do without.
func Skippable() (names []string) {
	// Without one of those up to nodes, a run would pass and show nothing.
	for _, c := range checks[slices.IndexFunc(checks, func(c check) bool { return c.name == "nodes" })+1:] {
		names = append(names, c.name)
	}
	return names
}

// run is what the checks pass on to each other.
type run struct {
	Suite
	results []Result
	current string
	// proof is written to the volume, and looked for wherever that is read.
	proof string

	sites *site.Registry
	// release is set while the run holds the scratch namespace.
	release func()
	// wasEmpty is set once the VMID range is known to have held nothing.
	wasEmpty bool

	config  *rest.Config
	cluster client.Client
	workers []worker
	// holder is the volume's as last seen, and address the load balancer's.
	holder  *v1alpha1.Holder
	address string
}

// worker is a Node with its machine.
type worker struct {
	node    corev1.Node
	machine v1alpha1.ProxmoxMachine
}

// Run returns a result for every check. It cleans up even if ctx ends.
func (s Suite) Run(ctx context.Context) []Result {
	r := &run{Suite: s, proof: rand.Text(), sites: site.NewRegistry(s.Client)}
	for _, c := range checks {
		r.make(ctx, c)
	}
	r.make(context.WithoutCancel(ctx), cleanup)
	return r.results
}

func (r *run) make(ctx context.Context, c check) {
	began := time.Now()
	err := r.obstacle(ctx, c)
	if err == nil {
		r.current = c.name
		bounded, cancel := context.WithTimeout(ctx, r.Timeout)
		err = c.run(r, bounded)
		cancel()
	}
	result := Result{Name: c.name, Outcome: Passed, Duration: time.Since(began)}
	switch _, skipped := errors.AsType[skip](err); {
	case skipped:
		result.Outcome, result.Reason = Skipped, err.Error()
	case err != nil && ctx.Err() != nil:
		result.Outcome, result.Reason = Failed, "interrupted"
	case err != nil:
		result.Outcome, result.Reason = Failed, r.withInstallation(ctx, err).Error()
	}
	r.results = append(r.results, result)
	r.Ended(result)
}

// obstacle says why a check is not begun.
func (r *run) obstacle(ctx context.Context, c check) error {
	if slices.Contains(r.Skip, c.name) {
		return skip("--skip names " + c.name)
	}
	simulated := slices.ContainsFunc(r.workers, func(w worker) bool { return w.node.Status.NodeInfo.ContainerRuntimeVersion == simulatedRuntime })
	if c.needsPods && simulated {
		return skip("the nodes are simulated, and run no pods")
	}
	for _, earlier := range r.results {
		switch {
		case !slices.Contains(c.needs, earlier.Name):
		case earlier.Outcome == Failed:
			return skip("the check " + earlier.Name + " failed")
		case earlier.Outcome == Skipped:
			return skip(earlier.Reason)
		}
	}
	if ctx.Err() != nil && Count(r.results, Failed) > 0 {
		return skip("the run was interrupted")
	}
	// Otherwise a run that is interrupted between two checks would have a report without a failure.
	return ctx.Err()
}

// await repeats look until it returns nil. A Problem that is no progress ends it early, once it has outlasted Patience.
func (r *run) await(ctx context.Context, look func() error) error {
	var last error
	var blockedSince time.Time
	for {
		err := look()
		if err == nil {
			return nil
		}
		if last == nil || ctx.Err() == nil {
			last = err
		}
		switch problem, reported := errors.AsType[*condition.Problem](last); {
		case !reported || problem.Progress:
			blockedSince = time.Time{}
		case blockedSince.IsZero():
			blockedSince = time.Now()
		case time.Since(blockedSince) > r.Patience:
			return fmt.Errorf("%s: %w", problem.Reason, last)
		}
		r.Waiting(r.current, last.Error())
		select {
		case <-ctx.Done():
			return fmt.Errorf("not done after %s: %w", r.Timeout, last)
		case <-time.After(pollPause):
		}
	}
}

// ready reads an object of the management API, and says why it is not Ready as it is now.
func (r *run) ready(ctx context.Context, kind string, object condition.Object) error {
	if err := r.Client.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
		return err
	}
	return condition.Needs(kind, object)
}
