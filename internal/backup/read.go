package backup

import (
	"archive/tar"
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"filippo.io/age"
	"github.com/klauspost/compress/zstd"
)

// walk gives each member to visit. What it was given may be trusted only once walk has returned nil.
func walk(ctx context.Context, in io.Reader, identities []age.Identity, visit func(name string, content io.Reader) error) (Header, error) {
	plain, err := decrypt(bufio.NewReader(contextReader{ctx, in}), identities)
	if err != nil {
		return Header{}, err
	}
	if !startsWith(plain, zstdMagic) {
		return Header{}, errors.New("it is not a Moorage backup")
	}
	unpacked, err := zstd.NewReader(plain, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindowBytes))
	if err != nil {
		return Header{}, err
	}
	defer unpacked.Close()
	r := &reader{tar: tar.NewReader(unpacked), seen: map[string]bool{}}
	header, err := r.header()
	if err != nil {
		return header, err
	}
	if err := r.members(visit); err != nil {
		return header, err
	}
	// The layers below have their own checks at their ends.
	if _, err := io.CopyN(io.Discard, unpacked, maxPaddingBytes); err == nil {
		return header, damaged(errors.New("it goes on after its end"))
	} else if !errors.Is(err, io.EOF) {
		return header, damaged(err)
	}
	return header, nil
}

func decrypt(in *bufio.Reader, identities []age.Identity) (*bufio.Reader, error) {
	switch encrypted := startsWith(in, ageMagic); {
	case !encrypted && len(identities) > 0:
		// Whoever could replace the file would otherwise need no key.
		return nil, errors.New("a key was given, and it is not an encrypted backup")
	case !encrypted:
		return in, nil
	case len(identities) == 0:
		return nil, ErrEncrypted
	}
	plain, err := age.Decrypt(in, identities...)
	if _, wrongKey := errors.AsType[*age.NoIdentityMatchError](err); wrongKey {
		return nil, errors.New("it was encrypted for another key or passphrase")
	} else if err != nil {
		return nil, damaged(err)
	}
	buffered := bufio.NewReader(plain)
	if _, err := buffered.Peek(1); err != nil {
		return nil, damaged(err)
	}
	return buffered, nil
}

func startsWith(in *bufio.Reader, magic string) bool {
	start, _ := in.Peek(len(magic))
	return string(start) == magic
}

func damaged(cause error) error {
	return fmt.Errorf("it is truncated or damaged (%w); use another backup", cause)
}

type reader struct {
	tar  *tar.Reader
	seen map[string]bool
	sums bytes.Buffer
}

func (r *reader) header() (header Header, _ error) {
	member, err := r.tar.Next()
	if err != nil {
		return header, damaged(err)
	}
	if member.Name != headerName || member.Size > maxFileBytes {
		return header, errors.New("it is not a Moorage backup")
	}
	err = r.read(headerName, func(_ string, content io.Reader) error {
		// Nothing else in the header of a later format need mean the same.
		text, err := io.ReadAll(content)
		var version struct {
			Format int `json:"format"`
		}
		switch {
		case err != nil:
			return err
		case json.Unmarshal(text, &version) != nil || version.Format < 1:
			return damaged(errors.New("its header has no format"))
		case version.Format > format:
			return fmt.Errorf("it has format %d, and this Moorage reads up to format %d; use the newer release that wrote it", version.Format, format)
		}
		if err := json.Unmarshal(text, &header); err != nil {
			return damaged(err)
		}
		return nil
	})
	return header, err
}

func (r *reader) members(visit func(string, io.Reader) error) error {
	for {
		member, err := r.tar.Next()
		if errors.Is(err, io.EOF) {
			err = errors.New("it has no checksums")
		}
		if err != nil {
			return damaged(err)
		}
		if member.Name == sumsName {
			return r.checkSums()
		}
		if err := r.admit(member); err != nil {
			return fmt.Errorf("%w, so Moorage did not write it; use another backup", err)
		}
		if err := r.read(member.Name, visit); err != nil {
			return err
		}
	}
}

func (r *reader) admit(member *tar.Header) error {
	const filesPerDirectory = 4
	switch {
	case !memberName.MatchString(member.Name) || member.Typeflag != tar.TypeReg:
		return fmt.Errorf("it holds %.100q", member.Name)
	case r.seen[member.Name]:
		return fmt.Errorf("it holds %s twice", member.Name)
	case member.Size > sizeLimit(member.Name):
		return fmt.Errorf("its %s has more than %d bytes", member.Name, sizeLimit(member.Name))
	case len(r.seen) >= (maxClusters+1)*filesPerDirectory:
		return fmt.Errorf("it holds more than %d control planes", maxClusters)
	}
	r.seen[member.Name] = true
	return nil
}

func sizeLimit(name string) int64 {
	if isSnapshot(name) {
		return maxSnapshotBytes
	}
	return maxFileBytes
}

// read sums up the whole member, however much of it visit reads.
func (r *reader) read(name string, visit func(string, io.Reader) error) error {
	sum := sha256.New()
	content := io.TeeReader(damageReader{r.tar}, sum)
	if err := visit(name, content); err != nil {
		return err
	}
	_, err := io.Copy(io.Discard, content)
	r.sums.WriteString(sumLine(sum.Sum(nil), name))
	return err
}

func (r *reader) checkSums() error {
	stored, err := io.ReadAll(io.LimitReader(r.tar, int64(r.sums.Len())+1))
	if err != nil {
		return damaged(err)
	}
	if !bytes.Equal(stored, r.sums.Bytes()) {
		return damaged(errors.New("a checksum does not match"))
	}
	if _, err := r.tar.Next(); err == nil {
		return damaged(errors.New("it goes on after its checksums"))
	} else if !errors.Is(err, io.EOF) {
		return damaged(err)
	}
	return nil
}

// damageReader tells the archive's failures from those of whoever copies from it.
type damageReader struct{ io.Reader }

func (d damageReader) Read(p []byte) (int, error) {
	n, err := d.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = damaged(err)
	}
	return n, err
}

// contextReader lets an interrupt end a long copy.
type contextReader struct {
	ctx context.Context
	io.Reader
}

func (c contextReader) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.Reader.Read(p)
}
