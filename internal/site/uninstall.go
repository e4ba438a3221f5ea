package site

import (
	"context"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
)

func uninstalling(name string) error {
	return condition.Blocked(UninstallingReason, "`moorage uninstall` has taken ProxmoxSite %s from Moorage; running that again without --keep-guests removes what is left", name).Polled()
}

// CheckInstalled refuses a site that `moorage uninstall` has begun on.
func CheckInstalled(object *v1alpha1.ProxmoxSite) error {
	if _, marked := object.Annotations[v1alpha1.UninstallAnnotation]; marked {
		return uninstalling(object.Name)
	}
	return nil
}

// halt stops the writes of work that opened the site before it was marked.
func (r *Registry) halt(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if shared := r.states[name]; shared != nil {
		shared.halted.Store(true)
	}
	delete(r.states, name)
}

func (s *Site) guard(ctx context.Context) error {
	if s.halted.Load() {
		return uninstalling(s.Object.Name)
	}
	return s.MayWrite(ctx)
}

// Administered returns a site that makes every call with an administrator's token, for work that ends Moorage's own.
// Its writes are not guarded, so the caller asks MayWrite.
func Administered(object *v1alpha1.ProxmoxSite, admin proxmox.Token) (*Site, error) {
	if object.Spec.InstallationID == "" {
		return nil, sitePending(object.Name)
	}
	connection, err := proxmox.Connect(object.Spec.Endpoints, Trust(object.Spec.TLS))
	if err != nil {
		return nil, err
	}
	api := connection.As(admin)
	s := &Site{Object: object, Operator: api, Auditor: api, link: &link{connection: connection}, state: &state{notify: func(context.Context, Change) {}}}
	s.limiter.setLimits(object.Spec.Limits)
	return s, nil
}
