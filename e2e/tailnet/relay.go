package main

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/http/httptest"

	"tailscale.com/derp/derpserver"
	"tailscale.com/net/stunserver"
	"tailscale.com/tailcfg"
	"tailscale.com/types/key"
	"tailscale.com/types/logger"
)

// startRelay runs the DERP and STUN servers through which nodes find their direct path, or do without one.
func startRelay(address string) *tailcfg.DERPNode {
	derp := &httptest.Server{
		Listener: must(net.Listen("tcp", address+":0")),
		Config: &http.Server{
			Handler:      derpserver.Handler(derpserver.New(key.NewNode(), logger.Discard)),
			TLSNextProto: map[string]func(*http.Server, *tls.Conn, http.Handler){}, // No HTTP/2.
		},
	}
	derp.StartTLS()

	stun := stunserver.New(context.Background())
	check(stun.Listen(address + ":0"))
	go stun.Serve()

	return &tailcfg.DERPNode{
		Name:             "relay",
		RegionID:         1,
		HostName:         address,
		IPv4:             address,
		IPv6:             "none",
		STUNTestIP:       address,
		STUNPort:         stun.LocalAddr().(*net.UDPAddr).Port,
		DERPPort:         derp.Listener.Addr().(*net.TCPAddr).Port,
		InsecureForTests: true,
	}
}
