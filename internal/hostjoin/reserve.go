package hostjoin

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

// DefaultReservation leaves pods a quarter of a host.
const DefaultReservation = "75%"

// supply is what a host has of one resource, in bytes or in millicores.
type supply struct {
	flag, example string
	total         int64
	// forPods is the least with which the cluster's own DaemonSets run.
	forPods int64
	scale   resource.Scale
}

func memorySupply(bytes int64) supply {
	return supply{flag: "--reserve-memory", example: "48Gi", total: bytes, forPods: 1 << 30}
}

func cpuSupply(cores int) supply {
	return supply{flag: "--reserve-cpu", example: "12", total: int64(cores) * 1000, forPods: 250, scale: resource.Milli}
}

// reserve turns a quantity or a percentage into the amount that pods cannot have.
func (s supply) reserve(text string) (*resource.Quantity, error) {
	amount, ok := s.parse(text)
	if !ok {
		return nil, fmt.Errorf("%s %.40q is neither a quantity, such as %s, nor a percentage, such as %s", s.flag, text, s.example, DefaultReservation)
	}
	if s.total-amount < s.forPods {
		return nil, fmt.Errorf("%s %s leaves pods less than %s of this host's %s; reserve less", s.flag, text, s.quantity(s.forPods), s.quantity(s.total))
	}
	return s.quantity(amount), nil
}

func (s supply) parse(text string) (amount int64, ok bool) {
	if digits, isShare := strings.CutSuffix(text, "%"); isShare {
		percent, err := strconv.ParseUint(digits, 10, 8)
		return s.total * int64(percent) / 100, err == nil
	}
	// A long exponent would take ParseQuantity minutes.
	if len(text) > 20 || strings.ContainsAny(text, "eE") {
		return 0, false
	}
	quantity, err := resource.ParseQuantity(text)
	if err != nil || quantity.Sign() < 0 {
		return 0, false
	}
	if quantity.Cmp(*resource.NewScaledQuantity(s.total, s.scale)) > 0 {
		return s.total, true
	}
	amount = quantity.ScaledValue(s.scale)
	// Memory without a unit is bytes, which nobody means.
	return amount, s.scale == resource.Milli || amount == 0 || amount >= 1<<20
}

func (s supply) quantity(amount int64) *resource.Quantity {
	if s.scale == resource.Milli {
		return resource.NewMilliQuantity(amount, resource.DecimalSI)
	}
	return resource.NewQuantity(amount>>20<<20, resource.BinarySI)
}

// reservation is what pods leave to the guests and to Proxmox itself.
type reservation struct {
	memory, cpu   *resource.Quantity
	podMillicores int64
}

func reserve(memory, cpu string) (r reservation, err error) {
	meminfo, err := os.ReadFile("/proc/meminfo")
	if err != nil {
		return r, err
	}
	var kib int64
	if _, err := fmt.Sscanf(string(meminfo), "MemTotal: %d kB", &kib); err != nil {
		return r, fmt.Errorf("reading /proc/meminfo: %w", err)
	}
	if r.memory, err = memorySupply(kib << 10).reserve(memory); err != nil {
		return r, err
	}
	cores := cpuSupply(runtime.NumCPU())
	if r.cpu, err = cores.reserve(cpu); err != nil {
		return r, err
	}
	r.podMillicores = cores.total - r.cpu.MilliValue()
	return r, nil
}
