package fetch

import (
	"bytes"
	"context"
	"errors"
	"net"
	"strings"
)

// DNS and browsers allow a label to start or end with a hyphen, and blog hosts
// hand such names out. Go's resolver calls them unknown without asking, so it
// is given an alias of the same length, which is exchanged on the wire.

var edgeHyphens = strings.NewReplacer(".-", "._", "-.", "_.")

func aliasOf(host string) string {
	// Twice, since a dot can have a hyphen on either side.
	return edgeHyphens.Replace(edgeHyphens.Replace("." + strings.TrimSuffix(host, ".") + "."))[1:]
}

func hasEdgeHyphen(host string) bool {
	return strings.Contains(host, "-") && aliasOf(host) != strings.TrimSuffix(host, ".")+"."
}

// underAlias returns a name to look up in host's place, and the dial function to do that with.
func underAlias(host string, dial dialFunc) (string, dialFunc) {
	alias := aliasOf(host)
	return alias, func(ctx context.Context, network, server string) (net.Conn, error) {
		conn, err := dial(ctx, network, server)
		if err != nil {
			return nil, err
		}
		udp, ok := conn.(packetConn)
		if !ok {
			conn.Close()
			return nil, errors.New("this name can be looked up only over UDP")
		}
		return &aliasConn{udp, onWire(host), onWire(alias)}, nil
	}
}

// onWire returns a name as DNS writes it (RFC 1035, section 3.1).
func onWire(name string) (wire []byte) {
	for label := range strings.SplitSeq(strings.TrimSuffix(name, "."), ".") {
		wire = append(append(wire, byte(len(label))), label...)
	}
	return append(wire, 0)
}

type aliasConn struct {
	packetConn
	name, alias []byte
}

func (c *aliasConn) Write(p []byte) (int, error) {
	return c.packetConn.Write(bytes.ReplaceAll(p, c.alias, c.name))
}

func (c *aliasConn) Read(p []byte) (int, error) {
	n, err := c.packetConn.Read(p)
	return copy(p, bytes.ReplaceAll(p[:n], c.name, c.alias)), err
}
