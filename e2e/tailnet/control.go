// The control server of the private tailnet that the tests run on. It prints its URL, then obeys one
// command per line of standard input, and exits when that closes.
package main

import (
	"bufio"
	"context"
	"crypto/tls"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"

	"tailscale.com/derp/derpserver"
	"tailscale.com/net/stunserver"
	"tailscale.com/tailcfg"
	"tailscale.com/tstest/integration/testcontrol"
	"tailscale.com/types/key"
	"tailscale.com/types/logger"
)

const domain = "waybill.test"

// A tagged node belongs to no person, but to this stand-in. Without its profile, `whois` of such a node finds nothing.
var taggedDevices = tailcfg.UserProfile{ID: 999, LoginName: "tagged-devices", DisplayName: "Tagged Devices"}

func main() {
	control := &testcontrol.Server{
		Logf:             logger.Discard,
		AllNodesSameUser: true, // Taildrop works only between one user's nodes.
		MagicDNSDomain:   domain,
		TagOwners:        map[string][]string{}, // Honours --advertise-tags.
		DERPMap:          startRelay(),
	}
	control.HoldMapRequest = trackPresence(control)
	control.ModifyFirstMapResponse = func(response *tailcfg.MapResponse, _ *tailcfg.MapRequest) {
		response.UserProfiles = append(response.UserProfiles, taggedDevices)
	}
	control.HTTPTestServer = httptest.NewServer(control)
	fmt.Println(control.BaseURL())

	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		obey(control, strings.Fields(lines.Text()))
	}
}

// obey does what an admin would: "rename ID NAME" or "disable-taildrop ID".
func obey(control *testcontrol.Server, words []string) {
	for _, node := range control.AllNodes() {
		if string(node.StableID) != words[1] {
			continue
		}
		switch words[0] {
		case "rename":
			node.Name = words[2] + "." + domain + "."
			control.UpdateNode(node)
			control.SetNodeCapMap(node.Key, nil) // UpdateNode tells only the peers; this tells the node.
		case "disable-taildrop":
			control.AddRawMapResponse(node.Key, &tailcfg.MapResponse{Node: withoutCapabilities(node)})
		}
	}
}

func withoutCapabilities(node *tailcfg.Node) *tailcfg.Node {
	node.Capabilities, node.CapMap = nil, nil
	return node
}

// trackPresence calls a node online while it has a map stream open, as the real control server does.
func trackPresence(control *testcontrol.Server) func(*tailcfg.MapRequest) func() {
	var mu sync.Mutex
	streams := map[key.NodePublic]int{}
	count := func(nodeKey key.NodePublic, change int) {
		mu.Lock()
		defer mu.Unlock()
		streams[nodeKey] += change
		if node := control.Node(nodeKey); node != nil {
			node.Online = new(streams[nodeKey] > 0)
			if len(node.Tags) > 0 {
				node.User = taggedDevices.ID
			}
			control.UpdateNode(node)
		}
	}
	return func(request *tailcfg.MapRequest) func() {
		if !request.Stream {
			return nil
		}
		count(request.NodeKey, +1)
		return func() { count(request.NodeKey, -1) }
	}
}

// startRelay runs the DERP and STUN servers through which nodes find their direct path.
func startRelay() *tailcfg.DERPMap {
	derp := httptest.NewUnstartedServer(derpserver.Handler(derpserver.New(key.NewNode(), logger.Discard)))
	derp.Config.TLSNextProto = map[string]func(*http.Server, *tls.Conn, http.Handler){} // No HTTP/2.
	derp.StartTLS()

	stun := stunserver.New(context.Background())
	if err := stun.Listen("127.0.0.1:0"); err != nil {
		log.Fatal(err)
	}
	go stun.Serve()

	relay := &tailcfg.DERPNode{
		Name:             "relay",
		RegionID:         1,
		HostName:         "127.0.0.1",
		IPv4:             "127.0.0.1",
		IPv6:             "none",
		STUNTestIP:       "127.0.0.1",
		STUNPort:         stun.LocalAddr().(*net.UDPAddr).Port,
		DERPPort:         derp.Listener.Addr().(*net.TCPAddr).Port,
		InsecureForTests: true,
	}
	region := &tailcfg.DERPRegion{RegionID: 1, RegionCode: "test", Nodes: []*tailcfg.DERPNode{relay}}
	return &tailcfg.DERPMap{Regions: map[int]*tailcfg.DERPRegion{1: region}}
}
