package main

import (
	"bytes"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// startLink joins two new tap devices, and delays each frame between them. Not every kernel has netem.
func startLink(oneEnd, otherEnd string, delay time.Duration) {
	one := openTap(oneEnd)
	other := openTap(otherEnd)
	go carry(one, other, delay)
	go carry(other, one, delay)
}

func openTap(name string) *os.File {
	fd := must(unix.Open("/dev/net/tun", unix.O_RDWR|unix.O_NONBLOCK, 0))
	request := must(unix.NewIfreq(name))
	request.SetUint16(unix.IFF_TAP | unix.IFF_NO_PI)
	check(unix.IoctlIfreq(fd, unix.TUNSETIFF, request))
	return os.NewFile(uintptr(fd), name)
}

func carry(from, to *os.File, delay time.Duration) {
	type frame struct {
		bytes []byte
		due   time.Time
	}
	inFlight := make(chan frame, 1<<16)
	go func() {
		for next := range inFlight {
			time.Sleep(time.Until(next.due))
			to.Write(next.bytes) // Lost if that end is down, as on a real wire.
		}
	}()
	buffer := make([]byte, 1<<16)
	for {
		length := must(from.Read(buffer))
		inFlight <- frame{bytes.Clone(buffer[:length]), time.Now().Add(delay)}
	}
}
