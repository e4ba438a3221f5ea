package handover

// ManagementLabel has a management cluster's name, on all that `moorage bootstrap` makes for it in the old plane.
const ManagementLabel = "moorage.dev/management-cluster"
