package selfimage

import (
	"context"
	"fmt"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// Push uploads the image with the credentials of `docker login`, and returns its name by digest.
func (i *Image) Push(ctx context.Context, reference string) (string, error) {
	tag, err := name.NewTag(reference, name.StrictValidation)
	if err != nil {
		return "", fmt.Errorf("%q does not name a registry, a repository and a tag, as registry.example.net/moorage:v1 does", reference)
	}
	if err := remote.Write(tag, i.oci, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return "", fmt.Errorf("pushing %s: %w", tag, err)
	}
	return tag.Context().Digest(i.Digest).String(), nil
}
