package main

import (
	"context"
	"log"
	"net"
	"net/http"
	"net/netip"
	"strings"

	"golang.org/x/net/dns/dnsmessage"
)

// zone is the one that CoreDNS's chart serves unless it is told otherwise.
const zone = "cluster.local."

// serveDNS knows the full names of the cluster's Services, and asks no other server.
func serveDNS(ctx context.Context) error {
	api, err := newAPIClient()
	if err != nil {
		return err
	}
	conn, err := new(net.ListenConfig).ListenPacket(ctx, "udp4", ":53")
	if err != nil {
		return err
	}
	for packet := make([]byte, 1500); ; {
		n, from, err := conn.ReadFrom(packet)
		if err != nil {
			return err
		}
		response, err := answer(ctx, api, packet[:n])
		if err == nil {
			_, err = conn.WriteTo(response, from)
		}
		if err != nil {
			log.Print(err)
		}
	}
}

func answer(ctx context.Context, api *http.Client, query []byte) ([]byte, error) {
	var parser dnsmessage.Parser
	header, err := parser.Start(query)
	if err != nil {
		return nil, err
	}
	question, err := parser.Question()
	if err != nil {
		return nil, err
	}
	services, err := list[service](ctx, api, "/api/v1/services")
	if err != nil {
		return nil, err
	}
	response := dnsmessage.Message{
		Header:    dnsmessage.Header{ID: header.ID, Response: true, Authoritative: true, RCode: dnsmessage.RCodeNameError},
		Questions: []dnsmessage.Question{question},
	}
	for _, s := range services {
		if !strings.EqualFold(question.Name.String(), s.Metadata.Name+"."+s.Metadata.Namespace+".svc."+zone) {
			continue
		}
		response.RCode = dnsmessage.RCodeSuccess
		if address, _ := netip.ParseAddr(s.Spec.ClusterIP); address.Is4() && question.Type == dnsmessage.TypeA {
			response.Answers = []dnsmessage.Resource{{
				Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET},
				Body:   &dnsmessage.AResource{A: address.As4()},
			}}
		}
	}
	return response.Pack()
}
