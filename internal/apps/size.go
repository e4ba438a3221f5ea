package apps

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

const (
	mib = 1 << 20

	defaultInstanceType = "u1.medium"
	defaultDiskSize     = "20Gi"
)

// size is a machine's CPU and memory.
type size struct {
	Cores     int32 `json:"cores"`
	MemoryMiB int32 `json:"memoryMiB"`
}

// instanceTypes are Cozystack's, by series and then by name.
var instanceTypes = func() map[string]map[string]size {
	// A ladder doubles the cores at each step.
	ladder := func(from string, cores, gibPerCore int32) map[string]size {
		steps := []string{"medium", "large", "xlarge", "2xlarge", "4xlarge", "8xlarge"}
		series := map[string]size{}
		for _, name := range steps[slices.Index(steps, from):] {
			series[name] = size{cores, cores * gibPerCore << 10}
			cores *= 2
		}
		return series
	}
	with := func(series, more map[string]size) map[string]size {
		maps.Copy(more, series)
		return more
	}
	withTwins := func(series map[string]size) map[string]size {
		twins := map[string]size{}
		for name, s := range series {
			twins[name+"1gi"] = s
		}
		return with(series, twins)
	}
	rt1 := with(ladder("medium", 1, 4), map[string]size{"micro": {1, 1024}, "small": {1, 2048}})
	o1 := with(rt1, map[string]size{"nano": {1, 512}})
	u1 := with(o1, map[string]size{"2xmedium": {2, 4096}})
	return map[string]map[string]size{
		"u1": u1, "d1": u1, "o1": o1, "rt1": rt1,
		"gn1": ladder("xlarge", 4, 4),
		"cx1": withTwins(ladder("medium", 1, 2)),
		"m1":  withTwins(ladder("large", 2, 8)),
		"n1":  with(ladder("large", 4, 2), map[string]size{"medium": {4, 4096}}),
	}
}()

// sizeOf returns the size of a pool's machines, and the instance type if that is what gave it.
func sizeOf(spec *appsv1.KubernetesNodesSpec) (size, string, error) {
	if spec.Resources == (appsv1.Resources{}) {
		name := cmp.Or(spec.InstanceType, defaultInstanceType)
		s, err := instanceType(name)
		return s, name, err
	}
	cpu, err := amount("resources.cpu", spec.Resources.CPU.Text, "1024")
	if err != nil {
		return size{}, "", err
	}
	memory, err := amount("resources.memory", spec.Resources.Memory.Text, "16Ti")
	if err != nil {
		return size{}, "", err
	}
	return size{Cores: int32(cpu.Value()), MemoryMiB: int32((memory.Value() + mib - 1) / mib)}, "", nil
}

func instanceType(name string) (size, error) {
	seriesName, step, _ := strings.Cut(name, ".")
	series, known := instanceTypes[seriesName]
	if s, ok := series[step]; ok {
		return s, nil
	}
	choices := "the series are " + strings.Join(slices.Sorted(maps.Keys(instanceTypes)), ", ")
	if known {
		choices = seriesName + " has " + strings.Join(slices.Sorted(maps.Keys(series)), ", ")
	}
	return size{}, condition.Blocked("Invalid", "instanceType %q is unknown (%s); use one such as %s, or set resources", name, choices, defaultInstanceType)
}

func diskSize(text string) (resource.Quantity, error) {
	return amount("diskSize", cmp.Or(text, defaultDiskSize), "64Ti")
}

func amount(field, text, limit string) (resource.Quantity, error) {
	q, err := resource.ParseQuantity(text)
	if err != nil || q.Sign() < 0 || q.Cmp(resource.MustParse(limit)) > 0 {
		return q, condition.Blocked("Invalid", "%s is %s; set an amount of at most %s", field, text, limit)
	}
	return q, nil
}
