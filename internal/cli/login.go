package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/setup"
	"moorage.dev/moorage/internal/site"
)

const maxCABytes = 64 << 10

// login is how an administrator reaches Proxmox.
type login struct {
	endpoints       []string
	tokenID, secret string
	caFile          string
	tls             v1alpha1.SiteTLS
}

// addFlags has none for the secret, which would show in the list of processes.
func (l *login) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringSliceVar(&l.endpoints, "url", nil, "`URL` of a Proxmox host; repeat it for failover (default $"+envURL+")")
	flags.StringVar(&l.tokenID, "token", "", "an administrator's token `user@realm!name`, whose secret is $"+envSecret+" or asked for (default $"+envToken+")")
	flags.StringVar(&l.caFile, "ca-file", "", "a copy of the `file` /etc/pve/pve-root-ca.pem (default $"+envCAFile+")")
	flags.StringSliceVar(&l.tls.Fingerprints, "fingerprint", nil, "`SHA-256` of a host's certificate; repeat it for each --url")
	flags.BoolVar(&l.tls.InsecureSkipVerify, "insecure-skip-verify", false, "trust any certificate, which hands the tokens to anyone on the path")
	cmd.MarkFlagsMutuallyExclusive("ca-file", "fingerprint", "insecure-skip-verify")
}

// complete fills in what the flags left out, from the environment and then by asking.
func (l *login) complete(getenv func(string) string, ask *prompt) (err error) {
	if len(l.endpoints) == 0 {
		endpoint := getenv(envURL)
		if endpoint == "" {
			if endpoint, err = ask.Ask(setup.Question{Flag: "url", Text: "URL of a Proxmox host, such as https://pve1.example.net:8006"}); err != nil {
				return err
			}
		}
		l.endpoints = []string{endpoint}
	}
	if l.tokenID = cmp.Or(l.tokenID, getenv(envToken)); l.tokenID == "" {
		if l.tokenID, err = ask.Ask(setup.Question{Flag: "token", Text: "An administrator's API token, such as root@pam!setup"}); err != nil {
			return err
		}
	}
	if l.secret = getenv(envSecret); l.secret == "" {
		if !ask.interactive() {
			return errors.New("$" + envSecret + " is needed: the token's secret")
		}
		if l.secret, err = ask.secret("The token's secret"); err != nil {
			return err
		}
	}
	if l.caFile = cmp.Or(l.caFile, getenv(envCAFile)); l.caFile != "" && len(l.tls.Fingerprints) == 0 && !l.tls.InsecureSkipVerify {
		ca, err := readAtMost(l.caFile, maxCABytes)
		if err != nil {
			return fmt.Errorf("the CA file: %w", err)
		}
		l.tls.CA = string(ca)
	}
	return nil
}

// open returns once every endpoint's certificate is trusted and the token accepted. A person may pin an unknown certificate.
func (l *login) open(ctx context.Context, ask *prompt) (*proxmox.Connection, proxmox.Token, error) {
	token, err := proxmox.NewToken(l.tokenID, l.secret)
	if err != nil {
		return nil, token, err
	}
	for next := 0; next < len(l.endpoints); {
		err := l.try(ctx, token, l.endpoints[next])
		fingerprint := proxmox.UntrustedFingerprint(err)
		switch {
		case err == nil:
			next++
			continue
		case proxmox.Is(err, proxmox.Unauthorized):
			return nil, token, fmt.Errorf("%s does not accept token %s; check its id and secret, and that it has not expired", l.endpoints[next], token)
		case fingerprint == "":
			return nil, token, fmt.Errorf("%w; check --url, and that the host is up and its port open", err)
		}
		pin := false
		if l.tls.CA == "" {
			var askErr error
			question := fmt.Sprintf("%s has a certificate with the fingerprint %s. Does `pvenode cert info` on the host show the same?", l.endpoints[next], fingerprint)
			if pin, askErr = ask.confirm(question); askErr != nil {
				return nil, token, askErr
			}
		}
		if !pin {
			return nil, token, fmt.Errorf("%w; pass --ca-file with a copy of /etc/pve/pve-root-ca.pem, or --fingerprint if `pvenode cert info` on the host shows this one", err)
		}
		// Pins replace the system's authorities, which an earlier endpoint may have relied on.
		l.tls.Fingerprints, next = append(l.tls.Fingerprints, fingerprint), 0
	}
	connection, err := proxmox.Connect(l.endpoints, site.Trust(l.tls))
	return connection, token, err
}

func (l *login) try(ctx context.Context, token proxmox.Token, endpoint string) error {
	connection, err := proxmox.Connect([]string{endpoint}, site.Trust(l.tls))
	if err == nil {
		_, err = connection.As(token).Version(ctx)
	}
	return err
}

const adminTokenUsage = "an administrator's token `user@realm!name`, whose secret is $" + envSecret + " (default $" + envToken + ")"

// adminToken is for work on a known site that Moorage's own tokens may not do. why says so in the error.
func adminToken(flag, why string) (proxmox.Token, error) {
	id, secret := cmp.Or(flag, os.Getenv(envToken)), os.Getenv(envSecret)
	if id == "" || secret == "" {
		return proxmox.Token{}, fmt.Errorf("set $%s and $%s to an administrator's token, since %s; it is not stored", envToken, envSecret, why)
	}
	return proxmox.NewToken(id, secret)
}
