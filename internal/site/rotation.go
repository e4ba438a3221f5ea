package site

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
)

// A rotation's whole state is in the token's Secret, so that one write moves it on.
const (
	issuedAnnotation = "moorage.dev/token-issued"
	// claimAnnotation names the token that is being made. Writing it shuts out whoever began to make another.
	claimAnnotation = "moorage.dev/token-next"
	// retiringAnnotation stands while an earlier token may be valid. Its value is that of the request.
	retiringAnnotation = "moorage.dev/token-retiring"
)

const defaultOverlapSeconds = 60

// RequestRotation asks for the token in a Secret to be replaced. With now, the old one gets no overlap.
func RequestRotation(ctx context.Context, c client.Client, secret string, now bool) error {
	value := ""
	if now {
		value = v1alpha1.RotateNow
	}
	object := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.SystemNamespace, Name: secret}}
	return c.Patch(ctx, object, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, v1alpha1.RotateAnnotation, value)))
}

// Rotating reports whether a rotation has been asked for, and its old token is not yet revoked.
func Rotating(secret *corev1.Secret) bool {
	return metav1.HasAnnotation(secret.ObjectMeta, v1alpha1.RotateAnnotation) || metav1.HasAnnotation(secret.ObjectMeta, retiringAnnotation)
}

// NotAClaim keeps a rotation that fails from prompting its own retry, which would skip the back-off.
func NotAClaim() predicate.Predicate {
	return predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		claim := e.ObjectNew.GetAnnotations()[claimAnnotation]
		return claim == "" || claim == e.ObjectOld.GetAnnotations()[claimAnnotation]
	}}
}

// Rotation replaces the token in one Secret. It may be cut short after any call, and several may run at once.
type Rotation struct {
	Site   *Site
	Client client.Client
	// Reader reads the Secret. A stale answer costs only a conflict.
	Reader client.Reader
	Secret string
	// Issuer returns a client that may manage the token's user. It is called only when there is something to do.
	Issuer func(context.Context) (*proxmox.Client, error)
	// Owns is the proof that the user is Moorage's.
	Owns func(proxmox.User) bool
}

// Advance takes the steps that are due, and says when to call it again, or 0 for never. Its error is a Problem in
// progress for as long as the old token overlaps.
func (r Rotation) Advance(ctx context.Context) (again time.Duration, err error) {
	secret, token, err := readSecret(ctx, r.Reader, r.Secret)
	if err != nil {
		return 0, err
	}
	r.Site.note(secret, token)
	settings := r.Site.Object.Spec.TokenRotation
	lifetime := time.Duration(settings.EveryDays) * 24 * time.Hour
	for {
		request, requested := secret.Annotations[v1alpha1.RotateAnnotation]
		manner, retiring := secret.Annotations[retiringAnnotation]
		age := time.Since(issuedAt(secret))
		overlap := time.Duration(cmp.Or(settings.OverlapSeconds, defaultOverlapSeconds)) * time.Second
		switch {
		case request == v1alpha1.RotateNow, !retiring && (requested || lifetime > 0 && age >= lifetime):
			token, err = r.issue(ctx, secret, token)
		case !retiring:
			return max(lifetime-age, 0), nil
		case manner != v1alpha1.RotateNow && age < overlap:
			return overlap - age, condition.Waiting("Overlap", "token %s is in use; the one before it is revoked at %s",
				token, issuedAt(secret).Add(overlap).UTC().Format(time.RFC3339))
		default:
			err = r.retire(ctx, secret, token, manner == v1alpha1.RotateNow)
		}
		if err != nil {
			return PollInterval, fmt.Errorf("rotating the token in Secret %s: %w", r.Secret, err)
		}
	}
}

// Complete advances until the old token is revoked, and reports what it waits for.
func (r Rotation) Complete(ctx context.Context, report func(string)) error {
	for {
		again, err := r.Advance(ctx)
		switch {
		case apierrors.IsConflict(err):
			again = time.Second // A controller is at it too.
		case err == nil || !condition.From(err).Progress:
			return Explain(err)
		default:
			report(err.Error())
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(again):
		}
	}
}

// ReportRotation sets the condition TokenCurrent from what Advance returned.
func ReportRotation(ctx context.Context, object condition.Object, outcome error) {
	if apierrors.IsConflict(outcome) || errors.Is(outcome, context.Canceled) {
		return
	}
	outcome = Explain(outcome)
	if condition.Set(object, v1alpha1.TokenCurrentCondition, outcome) && outcome != nil && !condition.From(outcome).Progress {
		ctrl.LoggerFrom(ctx).Info("A token cannot be rotated", "message", outcome.Error())
	}
}

// others returns the issuer, and the rest of a token's family: earlier tokens, and those of interrupted attempts.
func (r Rotation) others(ctx context.Context, token proxmox.Token) (*proxmox.Client, []string, error) {
	api, err := r.Issuer(ctx)
	if err != nil {
		return nil, nil, err
	}
	users, err := api.Users(ctx)
	if err != nil {
		return nil, nil, err
	}
	user, name, _ := strings.Cut(token.ID(), "!")
	i := slices.IndexFunc(users, func(u proxmox.User) bool { return u.ID == user })
	if i < 0 || !r.Owns(users[i]) {
		return nil, nil, condition.Blocked("NotIssued", "token %s sees no user %s that Moorage made, so token %s is left as it is", api.TokenID(), user, token)
	}
	return api, slices.DeleteFunc(users[i].Family(name), func(id string) bool { return id == token.ID() }), nil
}

// issue makes a token with the old one's rights, and stores it.
func (r Rotation) issue(ctx context.Context, secret *corev1.Secret, old proxmox.Token) (proxmox.Token, error) {
	api, leftovers, err := r.others(ctx, old)
	if err != nil {
		return old, err
	}
	acls, err := api.ACLs(ctx)
	if err != nil {
		return old, err
	}
	next := proxmox.NextTokenID(old.ID())
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, claimAnnotation, next)
	if err := r.Client.Update(ctx, secret); err != nil {
		return old, err
	}
	if err := revoke(ctx, api, leftovers); err != nil {
		return old, err
	}
	user, name, _ := strings.Cut(next, "!")
	token, err := api.CreateToken(ctx, user, name)
	if err != nil {
		return old, err
	}
	for _, acl := range rightsOf(acls, old.ID()) {
		if err := api.CopyACL(ctx, acl, next); err != nil {
			// Whoever has taken the rotation over has revoked this token.
			return old, cmp.Or(r.unchanged(ctx, secret), err)
		}
	}
	putToken(secret, token)
	secret.Annotations[retiringAnnotation] = secret.Annotations[v1alpha1.RotateAnnotation]
	delete(secret.Annotations, v1alpha1.RotateAnnotation)
	delete(secret.Annotations, claimAnnotation)
	if err := r.Client.Update(ctx, secret); err != nil {
		return old, err
	}
	r.Site.note(secret, token)
	return token, nil
}

// rightsOf returns a token's entries, or its user's for one that is gone or is not privilege-separated.
func rightsOf(acls []proxmox.ACL, tokenID string) []proxmox.ACL {
	byHolder := map[string][]proxmox.ACL{}
	for _, acl := range acls {
		byHolder[acl.Holder] = append(byHolder[acl.Holder], acl)
	}
	if own := byHolder[tokenID]; own != nil {
		return own
	}
	return byHolder[proxmox.UserOf(tokenID)]
}

// retire revokes all of the family but the stored token, once that has been seen to work.
func (r Rotation) retire(ctx context.Context, secret *corev1.Secret, token proxmox.Token, now bool) error {
	api, earlier, err := r.others(ctx, token)
	if err != nil {
		return err
	}
	if !now {
		if _, err := r.Site.As(token).Version(ctx); err != nil {
			return err
		}
		if err := r.Site.awaitTasksOf(ctx, earlier); err != nil {
			return err
		}
	}
	// Had the Secret moved on before the listing, a token in it could be the next one.
	if err := r.unchanged(ctx, secret); err != nil {
		return err
	}
	if err := revoke(ctx, api, earlier); err != nil {
		return err
	}
	delete(secret.Annotations, retiringAnnotation)
	return r.Client.Update(ctx, secret)
}

// unchanged returns a conflict if the Secret has been written since it was read.
func (r Rotation) unchanged(ctx context.Context, secret *corev1.Secret) error {
	return r.Client.Update(ctx, secret.DeepCopy(), client.DryRunAll)
}

func revoke(ctx context.Context, api *proxmox.Client, tokenIDs []string) error {
	for _, id := range tokenIDs {
		if err := RevokeStep(api, id).Do(ctx); err != nil && !proxmox.Is(err, proxmox.NotFound) {
			return err
		}
	}
	return nil
}

// awaitTasksOf names a running task of one of these tokens. Proxmox checks some rights only within a task.
func (s *Site) awaitTasksOf(ctx context.Context, tokenIDs []string) error {
	inventory, err := s.Inventory(ctx)
	if err != nil {
		return err
	}
	for _, host := range inventory.HostNames() {
		if !inventory.Hosts[host].Online {
			continue
		}
		tasks, err := s.Auditor.TasksOf(ctx, host, func(id string) bool { return slices.Contains(tokenIDs, id) })
		if err != nil && !proxmox.Is(err, proxmox.HostDown) {
			return err
		}
		if len(tasks) > 0 {
			return condition.Waiting("Overlap", "token %s is revoked once its task %s on %s has ended", tasks[0].TokenID, tasks[0].Type, host)
		}
	}
	return nil
}
