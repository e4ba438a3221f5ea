package site

import (
	"cmp"
	"slices"

	"moorage.dev/moorage/api/v1alpha1"
)

// FirstTenantVMID is where proposals for a tenant start, well above the ids that people pick by hand.
const FirstTenantVMID = 10000

// FreeRange returns the first run of count VMIDs that starts at a multiple of step and overlaps nothing taken.
func FreeRange(taken []v1alpha1.VMIDRange, count, step int32) v1alpha1.VMIDRange {
	first := int32(FirstTenantVMID)
	for _, r := range slices.SortedFunc(slices.Values(taken), func(a, b v1alpha1.VMIDRange) int { return cmp.Compare(a.First, b.First) }) {
		if r.First < first+count && r.Last >= first {
			first = (r.Last/step + 1) * step
		}
	}
	return v1alpha1.VMIDRange{First: first, Last: first + count - 1}
}

// GuestRanges returns each guest's VMID as a range of its own.
func (i *Inventory) GuestRanges() (ranges []v1alpha1.VMIDRange) {
	for vmid := range i.Guests {
		ranges = append(ranges, v1alpha1.VMIDRange{First: int32(vmid), Last: int32(vmid)})
	}
	return ranges
}
