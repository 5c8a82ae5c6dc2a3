// The servers of the private tailnet that the tests run on. Each prints one line when it is ready,
// and exits when its standard input closes.
//
//	tailnet control              a control server and its relay, on loopback
//	tailnet relay ADDRESS        a relay alone, for Headscale
//	tailnet link TAP TAP DELAY   two tap devices, joined by a wire that takes DELAY each way
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"time"
)

func main() {
	switch args := os.Args[2:]; os.Args[1] {
	case "control":
		runControl()
	case "relay":
		fmt.Printf("%s\n", must(json.Marshal(startRelay(args[0]))))
	case "link":
		startLink(args[0], args[1], must(time.ParseDuration(args[2])))
		fmt.Println("ready")
	}
	io.Copy(io.Discard, os.Stdin)
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
