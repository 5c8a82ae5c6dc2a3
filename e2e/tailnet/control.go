package main

import (
	"bufio"
	"fmt"
	"net/http/httptest"
	"os"
	"strings"
	"sync"

	"tailscale.com/tailcfg"
	"tailscale.com/tstest/integration/testcontrol"
	"tailscale.com/types/key"
	"tailscale.com/types/logger"
)

const domain = "waybill.test"

// A tagged node belongs to no person, but to this stand-in. Without its profile, `whois` of such a node finds nothing.
var taggedDevices = tailcfg.UserProfile{ID: 999, LoginName: "tagged-devices", DisplayName: "Tagged Devices"}

// runControl is a control server that starts in an instant, with one user and no access rules. It prints
// its URL, then obeys one command per line of standard input, and returns when that closes.
func runControl() {
	control := &testcontrol.Server{
		Logf:             logger.Discard,
		AllNodesSameUser: true, // Taildrop works only between one user's nodes.
		MagicDNSDomain:   domain,
		TagOwners:        map[string][]string{}, // Honours --advertise-tags.
		DERPMap:          derpMapOf(startRelay("127.0.0.1")),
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

// obey does what an admin would: "rename ID NAME", "disable-taildrop ID" or "make-sharee ID".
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
		case "make-sharee": // As a device of another tailnet appears to a node that is shared with it.
			hostinfo := node.Hostinfo.AsStruct()
			hostinfo.ShareeNode, hostinfo.Hostname = true, "device-of-shared-to-user"
			node.Hostinfo, node.Name, node.User = hostinfo.View(), "", taggedDevices.ID
			control.UpdateNode(node)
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

func derpMapOf(relay *tailcfg.DERPNode) *tailcfg.DERPMap {
	region := &tailcfg.DERPRegion{RegionID: 1, RegionCode: "test", Nodes: []*tailcfg.DERPNode{relay}}
	return &tailcfg.DERPMap{Regions: map[int]*tailcfg.DERPRegion{1: region}}
}
