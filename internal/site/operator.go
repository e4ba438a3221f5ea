package site

import "moorage.dev/moorage/internal/condition"

// ErrNoOperator is what Site.Operator answers on a site without an operator's token.
var ErrNoOperator error = noOperator("this", "the ProxmoxSite")

func noOperator(what, site string) *condition.Problem {
	return condition.Blocked("NoOperatorToken", "%s needs an operator's token, and %s has no spec.operatorTokenSecret; do without, or have `moorage setup` make one",
		what, site).Polled()
}

// HasOperator reports whether Moorage holds a token that may change more than a tenant's guests.
func (s *Site) HasOperator() bool { return s.Object.Spec.OperatorTokenSecret != "" }

// NeedOperator refuses a feature by its name, before anything is begun that could not be finished or undone.
func (s *Site) NeedOperator(feature string) error {
	if s.HasOperator() {
		return nil
	}
	return noOperator(feature, "ProxmoxSite "+s.Object.Name)
}

// checkTemplatePool is all that a site without an operator's token needs in place.
func checkTemplatePool(inventory *Inventory, pool string) error {
	if inventory.Pools[pool] {
		return nil
	}
	return condition.Blocked("PoolNotFound", "there is no template pool %s; make the site again with another spec.templates.pool, or run on a host: %s",
		pool, Command("pveum", "pool", "add", pool)).Polled()
}
