package wire

import (
	"fmt"
	"net"
	"strconv"
	"strings"
)

// maxSocketPath is the longest that Linux takes. macOS takes four bytes fewer.
const maxSocketPath = 107

// ParseAddress reads one PDP's address as "unix" and a file, or as "tcp" and HOST:PORT.
func ParseAddress(address string) (network, place string, err error) {
	path, isSocket := strings.CutPrefix(address, "unix:")
	path = strings.TrimPrefix(path, "//")
	switch {
	case isSocket && len(path) > maxSocketPath:
		return "", "", fmt.Errorf("the socket path %q is too long: the limit is %d bytes", path, maxSocketPath)
	case isSocket && path != "" && path[0] != '@':
		return "unix", path, nil
	case !isSocket && isHostPort(address):
		return "tcp", address, nil
	}
	return "", "", fmt.Errorf("the address %q is neither HOST:PORT nor of the form unix:///path/to/socket", address)
}

func isHostPort(address string) bool {
	host, port, _ := net.SplitHostPort(address)
	_, err := strconv.ParseUint(port, 10, 16)
	return err == nil && !strings.ContainsAny(host, "/@?#, ")
}

// ParseReplicas reads addresses with commas between them, all of one network.
func ParseReplicas(list string) (network string, places []string, err error) {
	addresses := strings.Split(list, ",")
	if strings.HasPrefix(list, "unix:") && !strings.Contains(list, ",unix:") && !isHostPort(addresses[len(addresses)-1]) {
		addresses = []string{list} // the comma is part of a path
	}
	for _, address := range addresses {
		its, place, err := ParseAddress(address)
		if err != nil {
			return "", nil, err
		}
		if network != "" && its != network {
			return "", nil, fmt.Errorf("%q mixes sockets and TCP addresses", list)
		}
		network, places = its, append(places, place)
	}
	return network, places, nil
}
