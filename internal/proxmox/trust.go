package proxmox

import (
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Trust says which certificates are Proxmox's. The zero value trusts the system's authorities.
type Trust struct {
	// CA holds PEM certificates.
	CA string
	// Fingerprints are SHA-256 sums of certificates. With them, CA is not consulted.
	Fingerprints []string
	Insecure     bool
}

type unpinnedError struct{ fingerprint string }

func (e *unpinnedError) Error() string {
	return "the certificate's fingerprint " + e.fingerprint + " is not among the trusted ones"
}

func (t Trust) config() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12, InsecureSkipVerify: t.Insecure}
	if t.CA != "" {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM([]byte(strings.TrimPrefix(t.CA, "\ufeff"))) {
			return nil, errors.New("the CA holds no PEM certificate; use the content of /etc/pve/pve-root-ca.pem")
		}
	}
	if len(t.Fingerprints) == 0 {
		return config, nil
	}
	var pins []string
	for _, text := range t.Fingerprints {
		sum, err := hex.DecodeString(strings.ReplaceAll(strings.TrimSpace(text), ":", ""))
		if err != nil || len(sum) != sha256.Size {
			return nil, fmt.Errorf("%q is not a SHA-256 fingerprint; `pvenode cert info` shows the host's", text)
		}
		pins = append(pins, formatFingerprint(sum))
	}
	config.InsecureSkipVerify = true // The pin takes the place of the chain and the name.
	config.VerifyConnection = func(state tls.ConnectionState) error {
		if got := fingerprint(state.PeerCertificates[0]); !slices.Contains(pins, got) {
			return &unpinnedError{got}
		}
		return nil
	}
	return config, nil
}

// distrust explains a refused certificate, with the fingerprint that an operator would compare and pin.
func distrust(err error) (string, bool) {
	if e, ok := errors.AsType[*unpinnedError](err); ok {
		return e.Error(), true
	}
	if e, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Sprintf("the certificate with fingerprint %s is not trusted (%v)", fingerprint(e.UnverifiedCertificates[0]), e.Err), true
	}
	return "", false
}

var fingerprintPattern = regexp.MustCompile(`([0-9A-F]{2}:){31}[0-9A-F]{2}`)

// UntrustedFingerprint returns the fingerprint of the certificate that err refused, or nothing for any other error.
func UntrustedFingerprint(err error) string {
	if !Is(err, Untrusted) {
		return ""
	}
	return fingerprintPattern.FindString(err.Error())
}

func fingerprint(cert *x509.Certificate) string {
	sum := sha256.Sum256(cert.Raw)
	return formatFingerprint(sum[:])
}

func formatFingerprint(sum []byte) string {
	return strings.ReplaceAll(fmt.Sprintf("% X", sum), " ", ":")
}
