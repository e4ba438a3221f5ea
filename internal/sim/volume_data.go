package sim

import (
	"bytes"
	"cmp"
	"fmt"
)

// WriteVolume writes into the first MiB of a volume, as a guest would. The host may be empty for shared
// storage. A DiskHypervisor does not hear of it.
func (s *Server) WriteVolume(host, id string, offset int64, data []byte) error {
	return s.withBytes(host, id, offset, len(data), func(v *volume) {
		// Copies share the old slice.
		head := make([]byte, max(int64(len(v.head)), offset+int64(len(data))))
		copy(head, v.head)
		copy(head[offset:], data)
		v.head = bytes.TrimRight(head, "\x00")
		v.written = max(v.written, int64(len(v.head)))
	})
}

// ReadVolume reads from the first MiB of a volume. The host may be empty for shared storage.
func (s *Server) ReadVolume(host, id string, offset int64, length int) (data []byte, err error) {
	err = s.withBytes(host, id, offset, length, func(v *volume) {
		data = make([]byte, length)
		copy(data, v.head[min(offset, int64(len(v.head))):])
	})
	return data, err
}

func (s *Server) withBytes(hostName, id string, offset int64, length int, use func(*volume)) error {
	s.lock()
	defer s.mu.Unlock()
	c := &call{Server: s, host: s.findHost(cmp.Or(hostName, s.localHost().Name))}
	if c.host == nil {
		return fmt.Errorf("sim: there is no host %q", hostName)
	}
	_, v, err := c.findVolume(id)
	if err != nil {
		return err
	}
	if limit := min(v.size, headLength); offset < 0 || length < 0 || offset > limit-int64(length) {
		return fmt.Errorf("sim: only the first %d bytes of %s can be read and written", limit, id)
	}
	use(v)
	return nil
}
