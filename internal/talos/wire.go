package talos

import (
	"context"
	"fmt"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"
)

// The field numbers of securityapi's CertificateRequest and CertificateResponse.
const (
	requestCSR  protowire.Number = 1
	responseCA  protowire.Number = 1
	responseCrt protowire.Number = 2
)

// securityService describes trustd's one method to gRPC.
func securityService(sign func(ctx context.Context, csr []byte) (ca, crt []byte, err error)) *grpc.ServiceDesc {
	handler := func(_ any, ctx context.Context, receive func(any) error, _ grpc.UnaryServerInterceptor) (any, error) { //nolint:revive // gRPC fixes the order.
		var request []byte
		if err := receive(&request); err != nil {
			return nil, err
		}
		csr, err := bytesField(request, requestCSR)
		if err != nil {
			return nil, status.Errorf(codes.InvalidArgument, "failed to decode the request: %v", err)
		}
		ca, crt, err := sign(ctx, csr)
		if err != nil {
			return nil, err
		}
		response := appendBytesField(appendBytesField(nil, responseCA, ca), responseCrt, crt)
		return &response, nil
	}
	return &grpc.ServiceDesc{
		ServiceName: "securityapi.SecurityService",
		Methods:     []grpc.MethodDesc{{MethodName: "Certificate", Handler: handler}},
	}
}

func appendBytesField(message []byte, field protowire.Number, value []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(message, field, protowire.BytesType), value)
}

// bytesField returns one field of a message, skipping any that a newer Talos adds.
func bytesField(message []byte, field protowire.Number) ([]byte, error) {
	var value []byte
	for len(message) > 0 {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			return nil, protowire.ParseError(size)
		}
		if number == field && kind == protowire.BytesType {
			_, _, tagSize := protowire.ConsumeTag(message)
			value, _ = protowire.ConsumeBytes(message[tagSize:])
		}
		message = message[size:]
	}
	return value, nil
}

// rawCodec passes messages through as *[]byte.
type rawCodec struct{}

func (rawCodec) Name() string { return "proto" }

func (rawCodec) Marshal(v any) ([]byte, error) {
	message, ok := v.(*[]byte)
	if !ok {
		return nil, fmt.Errorf("cannot encode a %T", v)
	}
	return *message, nil
}

func (rawCodec) Unmarshal(data []byte, v any) error {
	message, ok := v.(*[]byte)
	if !ok {
		return fmt.Errorf("cannot decode into a %T", v)
	}
	*message = data
	return nil
}
