package setup

import "moorage.dev/moorage/api/v1alpha1"

// FreeVMIDs returns the range that setup would give a new tenant.
func FreeVMIDs(taken []v1alpha1.VMIDRange) v1alpha1.VMIDRange { return freeBlock(taken) }
