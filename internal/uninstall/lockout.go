package uninstall

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/site"
)

// stopControllers marks the site. Revoking their tokens stops work under way, so it waits for them only where they
// have a token that is not Moorage's to revoke.
func (u *Uninstaller) stopControllers(ctx context.Context, s *survey) error {
	object := u.Site.Object.DeepCopy()
	err := condition.Record(ctx, u.Client, object, func() { metav1.SetMetaDataAnnotation(&object.ObjectMeta, v1alpha1.UninstallAnnotation, "") })
	if err != nil || len(s.givenTokens) == 0 {
		return err
	}
	return await(ctx, func() (string, error) {
		err := u.Client.Get(ctx, client.ObjectKeyFromObject(object), object)
		if problem := condition.Of(object); problem != nil && problem.Reason == site.UninstallingReason {
			return "", err
		}
		return "Moorage's manager to stop working on the site", err
	})
}

func (s *survey) planLockOut(plan *Plan) {
	// The operator's token goes before the tenants', which it could issue again.
	for _, ours := range []func(string) bool{s.isSiteToken, s.isTenantToken} {
		for _, id := range slices.Backward(s.tokens()) {
			if ours(id) {
				plan.lockOut = append(plan.lockOut, site.RevokeStep(s.api, id))
			}
		}
	}
}

// awaitTasks waits for what the controllers began, and for what an interrupted run did.
func (s *survey) awaitTasks(ctx context.Context) error {
	for _, host := range s.inventory.HostNames() {
		tasks, err := s.api.AllActiveTasks(ctx, host)
		if err != nil {
			return err
		}
		for _, task := range tasks {
			ownRemoval := task.TokenID == s.api.TokenID() && slices.Contains([]string{"qmstop", "qmdestroy", "vzstop", "vzdestroy", "imgdel"}, task.Type)
			if ownRemoval || s.isSiteToken(task.TokenID) || s.isTenantToken(task.TokenID) || slices.Contains(s.givenTokens, task.TokenID) {
				if _, err := s.api.Wait(ctx, task); err != nil {
					return fmt.Errorf("waiting for the task %s on %s: %w", task.Type, host, err)
				}
			}
		}
	}
	return nil
}
