package v1alpha1

// AlternateGroup serves these kinds in a cluster where Cozystack owns their usual group.
const AlternateGroup = "apps.moorage.dev"
