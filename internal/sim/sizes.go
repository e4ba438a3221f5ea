package sim

import (
	"math"
	"strconv"
	"strings"
)

const (
	kib int64 = 1 << (10 * (iota + 1))
	mib
	gib
	tib

	// maxDiskSize is QEMU's limit for qcow2, applied to every format.
	maxDiskSize = 2048 * tib
)

const sizePattern = `\d+(\.\d+)?[KMGT]?`

var (
	diskSize     = text.like(sizePattern, "value does not look like a valid disk size")
	sizeOrGrowth = text.matching(`\+?` + sizePattern)
)

func roundUp(n, unit int64) int64 { return (n + unit - 1) / unit * unit }

const sizeUnits = "KMGT"

// parseSize reads a valid size such as 512, 64M or 1.5G. Absurd ones are capped, and refused later.
func parseSize(s string) int64 {
	digits := strings.TrimRight(s, sizeUnits)
	n, _ := strconv.ParseFloat(digits, 64)
	if digits != s {
		n *= math.Pow(1024, float64(1+strings.Index(sizeUnits, s[len(digits):])))
	}
	return int64(min(n, float64(2*maxDiskSize)))
}

func formatSize(size int64) string {
	unit := ""
	for _, next := range sizeUnits {
		if size == 0 || size%1024 != 0 {
			break
		}
		size, unit = size/1024, string(next)
	}
	return strconv.FormatInt(size, 10) + unit
}
