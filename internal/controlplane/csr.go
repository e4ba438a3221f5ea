package controlplane

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	certificatesv1 "k8s.io/api/certificates/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

const nodeUserPrefix = "system:node:"

// kubeletUsages is what each of the kubelet's signers is for.
var kubeletUsages = map[string]certificatesv1.KeyUsage{
	certificatesv1.KubeAPIServerClientKubeletSignerName: certificatesv1.UsageClientAuth,
	certificatesv1.KubeletServingSignerName:             certificatesv1.UsageServerAuth,
}

// kubeletRequest is a request that a kubelet could have made for its own node.
type kubeletRequest struct {
	node string
	// bootstrap is set if the cluster's bootstrap token asked, rather than the node itself.
	bootstrap bool
	dnsNames  []string
	addresses []net.IP
}

// readRequest checks all that needs no look at the machine or its Node.
func readRequest(spec certificatesv1.CertificateSigningRequestSpec, bootstrapUser string) (*kubeletRequest, error) {
	usage, ok := kubeletUsages[spec.SignerName]
	if !ok {
		return nil, errors.New("it is not for a kubelet's signer")
	}
	usages := sets.New(spec.Usages...).Delete(certificatesv1.UsageKeyEncipherment) // which only RSA keys ask for
	if !usages.Equal(sets.New(certificatesv1.UsageDigitalSignature, usage)) {
		return nil, errors.New("its usages are not a kubelet's")
	}
	block, _ := pem.Decode(spec.Request)
	if block == nil {
		return nil, errors.New("it is not PEM")
	}
	csr, err := x509.ParseCertificateRequest(block.Bytes)
	if err != nil {
		return nil, err
	}
	node, ok := strings.CutPrefix(csr.Subject.CommonName, nodeUserPrefix)
	if !ok || node == "" || !slices.Equal(csr.Subject.Organization, []string{nodesGroup}) {
		return nil, errors.New("its subject is not a node")
	}
	serving, hasNames := usage == certificatesv1.UsageServerAuth, len(csr.DNSNames)+len(csr.IPAddresses) > 0
	if serving != hasNames || len(csr.EmailAddresses)+len(csr.URIs) > 0 {
		return nil, errors.New("its alternative names are not a kubelet's")
	}
	itself := spec.Username == csr.Subject.CommonName && slices.Contains(spec.Groups, nodesGroup)
	bootstrap := !serving && spec.Username == bootstrapUser && slices.Contains(spec.Groups, bootstrapGroup)
	if !itself && !bootstrap {
		return nil, errors.New("its requester may not speak for the node")
	}
	return &kubeletRequest{node: node, bootstrap: bootstrap, dnsNames: csr.DNSNames, addresses: csr.IPAddresses}, nil
}

// within checks that the request names nothing but what Moorage gave the machine.
func (r *kubeletRequest) within(allowed []clusterv1.MachineAddress) error {
	for _, name := range r.dnsNames {
		if !slices.ContainsFunc(allowed, func(a clusterv1.MachineAddress) bool { return a.Address == name }) {
			return fmt.Errorf("%.253q is not a name of the machine", name)
		}
	}
	for _, ip := range r.addresses {
		if !slices.ContainsFunc(allowed, func(a clusterv1.MachineAddress) bool { return ip.Equal(net.ParseIP(a.Address)) }) {
			return fmt.Errorf("%s is not an address of the machine", ip)
		}
	}
	return nil
}
