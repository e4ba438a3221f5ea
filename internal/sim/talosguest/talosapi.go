package talosguest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/tls"
	"crypto/x509/pkix"
	"errors"
	"hash/fnv"
	"net/netip"
	"slices"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	grpcpeer "google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/types/known/emptypb"
)

const talosAPIPort = 50000

// A method of Talos's API returns one node's message, without the metadata that is its first field.
type method struct {
	roles  []string
	answer func(*controlPlane) ([]byte, error)
	// streamed is set where the message is sent as it is. Any other goes into a response's list.
	streamed bool
}

var (
	admins  = []string{"os:admin"}
	readers = []string{"os:admin", "os:operator", "os:reader"}
	methods = map[string]method{
		"/machine.MachineService/Version":        {roles: readers, answer: (*controlPlane).answerVersion},
		"/machine.MachineService/EtcdMemberList": {roles: readers, answer: (*controlPlane).answerMembers},
		"/machine.MachineService/Bootstrap":      {roles: admins, answer: (*controlPlane).answerBootstrap},
		"/machine.MachineService/Kubeconfig":     {roles: admins, answer: (*controlPlane).answerKubeconfig, streamed: true},
	}
)

// serveTalosAPI answers those who have a certificate from the machine's authority, until ctx ends.
func (p *controlPlane) serveTalosAPI(ctx context.Context) error {
	names := append([]string{p.network.hostname, p.address.String()}, p.config.Machine.CertSANs...)
	certPEM, keyPEM, err := p.secrets.talos.issue(pkix.Name{CommonName: p.network.hostname}, names...)
	if err != nil {
		return err
	}
	cert, err := tls.X509KeyPair(certPEM, keyPEM)
	if err != nil {
		return err
	}
	listener, err := listen(ctx, p.address, talosAPIPort)
	if err != nil {
		return err
	}
	server := grpc.NewServer(grpc.UnknownServiceHandler(p.handle), grpc.Creds(credentials.NewTLS(&tls.Config{
		Certificates: []tls.Certificate{cert}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: p.secrets.talos.pool(), MinVersion: tls.VersionTLS13,
	})))
	defer server.Stop()
	defer context.AfterFunc(ctx, server.Stop)()
	p.printf("the Talos API is listening")
	return server.Serve(listener)
}

// handle reads and writes messages as an Empty, which keeps all their fields as unknown ones.
func (p *controlPlane) handle(_ any, stream grpc.ServerStream) error {
	name, _ := grpc.MethodFromServerStream(stream)
	m, known := methods[name]
	if !known {
		return status.Errorf(codes.Unimplemented, "%s is not simulated", name)
	}
	caller, _ := grpcpeer.FromContext(stream.Context())
	roles := caller.AuthInfo.(credentials.TLSInfo).State.PeerCertificates[0].Subject.Organization
	if !slices.ContainsFunc(roles, func(role string) bool { return slices.Contains(m.roles, role) }) {
		return status.Error(codes.PermissionDenied, "not authorized")
	}
	var request, response emptypb.Empty
	if err := stream.RecvMsg(&request); err != nil {
		return err
	}
	if name == "/machine.MachineService/Bootstrap" && len(request.ProtoReflect().GetUnknown()) > 0 {
		return status.Error(codes.Unimplemented, "recovering etcd is not simulated")
	}
	answers, err := p.ask(stream.Context(), m)
	if err != nil {
		return err
	}
	response.ProtoReflect().SetUnknown(answers)
	return stream.SendMsg(&response)
}

// ask passes a call on to the nodes that it names.
func (p *controlPlane) ask(ctx context.Context, m method) (answers []byte, err error) {
	targets := slices.Concat(metadata.ValueFromIncomingContext(ctx, "nodes"), metadata.ValueFromIncomingContext(ctx, "node"))
	if len(targets) == 0 {
		targets = []string{p.address.String()}
	}
	for _, target := range targets {
		node := p.neighbour(target)
		if node == nil {
			return nil, status.Errorf(codes.Unavailable, "no node of this cluster answers at %s", target)
		}
		answer, err := m.answer(node)
		if err != nil {
			return nil, err
		}
		if answer = append(field(1, field(1, []byte(target))), answer...); !m.streamed {
			answer = field(1, answer)
		}
		answers = append(answers, answer...)
	}
	return answers, nil
}

func (p *controlPlane) neighbour(address string) *controlPlane {
	p.all.mu.Lock()
	defer p.all.mu.Unlock()
	for _, other := range p.all.running {
		if other.address.String() == address && other.secrets.talos.cert.Equal(p.secrets.talos.cert) {
			return other
		}
	}
	return nil
}

// field encodes bytes, text or a message that is made of these parts.
func field(number protowire.Number, parts ...[]byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), slices.Concat(parts...))
}

func numberField(number protowire.Number, value uint64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(nil, number, protowire.VarintType), value)
}

func (p *controlPlane) answerVersion() ([]byte, error) {
	const version, tag, system, architecture, platform, name, mode, features, rbac = 2, 1, 5, 6, 3, 1, 2, 4, 1
	return slices.Concat(
		field(version, field(tag, []byte(p.image.version)), field(system, []byte("linux")), field(architecture, []byte("amd64"))),
		field(platform, field(name, []byte(p.image.platform)), field(mode, []byte("cloud"))),
		field(features, numberField(rbac, 1)),
	), nil
}

func (p *controlPlane) answerMembers() (answer []byte, err error) {
	const members, id, hostname, peerURLs, clientURLs = 3, 2, 3, 4, 5
	p.all.mu.Lock()
	defer p.all.mu.Unlock()
	if p.quorum() == nil {
		return nil, status.Error(codes.Unavailable, "etcdserver: no leader")
	}
	for _, m := range p.disk.etcd.Load().members {
		url := func(port uint16) []byte { return []byte("https://" + netip.AddrPortFrom(m.address, port).String()) }
		sum := fnv.New64()
		_, _ = sum.Write(url(2380))
		answer = append(answer, field(members,
			numberField(id, sum.Sum64()), field(hostname, []byte(m.network.hostname)), field(peerURLs, url(2380)), field(clientURLs, url(2379)))...)
	}
	return answer, nil
}

func (p *controlPlane) answerBootstrap() ([]byte, error) {
	err := p.bootstrapEtcd()
	if errors.Is(err, errHasData) {
		return nil, status.Error(codes.AlreadyExists, err.Error())
	}
	if err == nil {
		p.printf("bootstrapped etcd")
	}
	return nil, err
}

// answerKubeconfig sends a tar.gz of one file.
func (p *controlPlane) answerKubeconfig() ([]byte, error) {
	const content = 2
	text, err := p.secrets.kubernetes.kubeconfig(p.config.Cluster.Name, p.config.Cluster.ControlPlane.Endpoint.String(), administrator)
	if err != nil {
		return nil, err
	}
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	packed := tar.NewWriter(zipped)
	if err := packed.WriteHeader(&tar.Header{Name: "kubeconfig", Size: int64(len(text)), Mode: 0o600}); err != nil {
		return nil, err
	}
	_, err = packed.Write(text)
	err = errors.Join(err, packed.Close(), zipped.Close())
	return field(content, archive.Bytes()), err
}
