package cli

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"filippo.io/age"
	"github.com/spf13/cobra"
)

const maxKeyFileBytes = 64 << 10

// encryption says for whom a backup is encrypted, if for anyone.
type encryption struct {
	recipients     []string
	passphraseFile string
}

// addFlags has none for the passphrase itself, which would show in the list of processes.
func (e *encryption) addFlags(cmd *cobra.Command, prefix string) {
	cmd.Flags().StringArrayVar(&e.recipients, prefix+"recipient", nil, "encrypt backups for this age public `key`; may be repeated")
	cmd.Flags().StringVar(&e.passphraseFile, prefix+"passphrase-file", "", "encrypt backups with the passphrase in this `file`")
	cmd.MarkFlagsMutuallyExclusive(prefix+"recipient", prefix+"passphrase-file")
	// An unset variable in a script must not mean an archive in the clear.
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if flag := prefix + "passphrase-file"; cmd.Flags().Changed(flag) && e.passphraseFile == "" {
			return usageError(cmd, fmt.Errorf("--%s is empty", flag))
		}
		return nil
	}
}

func (e *encryption) parse() ([]age.Recipient, error) {
	if e.passphraseFile != "" {
		passphrase, err := readPassphrase(e.passphraseFile)
		if err != nil {
			return nil, err
		}
		recipient, err := age.NewScryptRecipient(passphrase)
		return []age.Recipient{recipient}, err
	}
	var all []age.Recipient
	for i, text := range e.recipients {
		recipients, err := age.ParseRecipients(strings.NewReader(strings.TrimSpace(text)))
		if err != nil { // The text is not repeated, since it may be the secret key.
			return nil, fmt.Errorf("recipient %d is not an age public key; give the one that `age-keygen -y` prints, which starts with age1", i+1)
		}
		all = append(all, recipients...)
	}
	return all, nil
}

// decryption is what opens an encrypted backup.
type decryption struct {
	identityFile, passphraseFile string
}

func (d *decryption) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&d.identityFile, "identity", "", "decrypt with the age secret key in this `file`")
	cmd.Flags().StringVar(&d.passphraseFile, "passphrase-file", "", "decrypt with the passphrase in this `file`")
	cmd.MarkFlagsMutuallyExclusive("identity", "passphrase-file")
}

func (d *decryption) parse() ([]age.Identity, error) {
	switch {
	case d.passphraseFile != "":
		passphrase, err := readPassphrase(d.passphraseFile)
		if err != nil {
			return nil, err
		}
		identity, err := age.NewScryptIdentity(passphrase)
		return []age.Identity{identity}, err
	case d.identityFile == "":
		return nil, nil
	}
	text, err := readKeyFile(d.identityFile)
	if err != nil {
		return nil, err
	}
	identities, err := age.ParseIdentities(strings.NewReader(text))
	if err != nil {
		return nil, fmt.Errorf("%s is not a file of age secret keys, as `age-keygen` writes one", d.identityFile)
	}
	return identities, nil
}

func readPassphrase(path string) (string, error) {
	text, err := readKeyFile(path)
	if text = strings.TrimRight(text, "\r\n"); err == nil && (text == "" || strings.ContainsAny(text, "\r\n")) {
		err = errors.New(path + " must hold a passphrase on one line")
	}
	return text, err
}

func readKeyFile(path string) (string, error) {
	data, err := readAtMost(path, maxKeyFileBytes)
	return string(bytes.TrimPrefix(data, []byte("\ufeff"))), err
}
