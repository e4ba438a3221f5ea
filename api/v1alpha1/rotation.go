package v1alpha1

const (
	// RotateAnnotation on a token's Secret asks for a new token. Moorage removes it as it stores that.
	RotateAnnotation = "moorage.dev/rotate"
	// RotateNow as its value has the old token revoked at once, whatever is under way with it.
	RotateNow = "now"
	// TokenCurrentCondition is true unless a token is being rotated, or should be and cannot. It is no part of Ready.
	TokenCurrentCondition = "TokenCurrent"
	// UninstallAnnotation marks a ProxmoxSite that `moorage uninstall` has begun to remove. No controller calls it again.
	UninstallAnnotation = "moorage.dev/uninstall"
)

// TokenRotation says when and how the tokens that Moorage issued are replaced.
type TokenRotation struct {
	// EveryDays is the age at which a token is replaced. Left out, that happens only on request.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=3650
	// +optional
	EveryDays int32 `json:"everyDays,omitempty"`
	// OverlapSeconds is the least time for which the old token stays valid. It defaults to 60.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=604800
	// +optional
	OverlapSeconds int32 `json:"overlapSeconds,omitempty"`
	// AdminTokenSecret names a Secret in moorage-system with an administrator's token, which is used only to rotate the
	// site's own two tokens. Without it, they are rotated by `moorage rotate site`.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	AdminTokenSecret string `json:"adminTokenSecret,omitempty"`
}
