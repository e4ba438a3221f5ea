package doctor

import "strings"

// object is one of Moorage's cluster-scoped objects.
type object struct{ kind, name string }

func (o object) String() string { return o.kind + " " + o.name }

func (o object) resource() string { return strings.ToLower(o.kind) + "s.moorage.dev/" + o.name }

func tenantNamed(name string) object { return object{"ProxmoxTenant", name} }

func imageNamed(name string) object { return object{"ProxmoxImage", name} }

func zoneNamed(name string) object { return object{"ProxmoxNetworkZone", name} }
