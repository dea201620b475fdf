package fetch

import (
	"context"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/holdfast/holdfast/link"
)

// nameServer starts one on loopback that gives every query the same reply.
func nameServer(t *testing.T, code dnsmessage.RCode, withAddress bool) func(context.Context, string, string) (net.Conn, error) {
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { socket.Close() })
	go func() {
		for packet := make([]byte, 1500); ; {
			n, peer, err := socket.ReadFrom(packet)
			var m dnsmessage.Message
			if err != nil || m.Unpack(packet[:n]) != nil {
				return
			}
			m.Response, m.RecursionAvailable, m.RCode = true, true, code
			if withAddress && !strings.Contains(m.Questions[0].Name.String(), "_") {
				m.Answers = []dnsmessage.Resource{{
					Header: dnsmessage.ResourceHeader{Name: m.Questions[0].Name, Class: dnsmessage.ClassINET},
					Body:   &dnsmessage.AResource{A: [4]byte{192, 0, 2, 1}},
				}}
			}
			reply, _ := m.Pack()
			socket.WriteTo(reply, peer)
		}
	}()
	return func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("udp", socket.LocalAddr().String())
	}
}

func TestOnlyNXDOMAINIsNoSuchDomain(t *testing.T) {
	for _, c := range []struct {
		name string
		dial func(context.Context, string, string) (net.Conn, error)
		want link.Reason
	}{
		{"NXDOMAIN", nameServer(t, dnsmessage.RCodeNameError, false), link.NoSuchDomain},
		{"no address", nameServer(t, dnsmessage.RCodeSuccess, false), link.DNSFailure},
		{"SERVFAIL", nameServer(t, dnsmessage.RCodeServerFailure, false), link.DNSFailure},
		{"an address", nameServer(t, dnsmessage.RCodeSuccess, true), link.OK},
		{"no descriptors", func(context.Context, string, string) (net.Conn, error) {
			return nil, &net.OpError{Op: "dial", Net: "udp", Err: os.NewSyscallError("socket", syscall.EMFILE)}
		}, link.LocalFault},
	} {
		got := link.OK
		if err := askAgain(t.Context(), "a.test", c.dial); err != nil {
			got = new(exchange).explain(err, progress{}).(*link.Failure).Reason
		}
		if got != c.want {
			t.Errorf("%s: %s, want %s", c.name, got, c.want)
		}
	}
}

func TestHyphenAtTheEdgeOfALabel(t *testing.T) {
	for _, host := range []string{"writer-.pages.test", "-writer.pages.test.", "a-.-b.test"} {
		alias, dial := underAlias(host, nameServer(t, dnsmessage.RCodeSuccess, true))
		if err := askAgain(t.Context(), alias, dial); err != nil || !hasEdgeHyphen(host) {
			t.Errorf("%s: %v", host, err)
		}
	}
	if hasEdgeHyphen("xn--bcher-kva.my_host.test") {
		t.Error("an ordinary name needs no alias")
	}
}
