package talos

import (
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

// A BytesValue has the layout of a CertificateRequest, so the protobuf library is the judge.
func FuzzBytesField(f *testing.F) {
	f.Add([]byte("\x0a\x03csr"))
	f.Add([]byte("\x10\x01\x0a\x01a\x0a\x01b"))
	f.Add([]byte("\x0a\x7f"))
	f.Fuzz(func(t *testing.T, message []byte) {
		got, err := bytesField(message, requestCSR)
		var want wrapperspb.BytesValue
		if proto.Unmarshal(message, &want) == nil {
			require.NoError(t, err)
			require.Equal(t, string(want.Value), string(got))
		}
	})
}
