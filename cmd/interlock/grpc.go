package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strings"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/cmd/interlock/internal/httpapi"
	"github.com/interlock/interlock/internal/identity"
	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp"
)

// grpcOptions is the flags that say where gRPC is offered. On TCP it has the tokens
// and the certificate of HTTP.
type grpcOptions struct {
	web       *httpapi.Server
	addresses []string
	hasTCP    bool
	clientCA  string
}

func grpcFlags(cmd *cobra.Command, web *httpapi.Server) *grpcOptions {
	o := &grpcOptions{web: web}
	cmd.Flags().Func("listen", "offer gRPC at `ADDRESS`: unix:///PATH or HOST:PORT; repeat it for more", func(address string) error {
		network, _, err := wire.ParseAddress(address)
		o.addresses = append(o.addresses, address)
		o.hasTCP = o.hasTCP || network == "tcp"
		return err
	})
	cmd.Flags().Func("client-ca", "for gRPC on TCP, admit only clients with a certificate from an authority in `FILE`", nonEmpty(&o.clientCA))
	return o
}

func isSocket(address string) bool { return strings.HasPrefix(address, "unix:") }

// check refuses in the words of the flags, and before a port is open, what Serve would.
func (o *grpcOptions) check() error {
	if o.clientCA != "" && (!o.hasTCP || o.web.Key == "") {
		return errors.New("--client-ca needs --listen HOST:PORT, --tls-cert and --tls-key")
	}
	for _, address := range o.addresses {
		if isSocket(address) {
			continue
		}
		switch at, err := net.ResolveTCPAddr("tcp", address); {
		case err != nil:
			return fmt.Errorf("cannot listen on %s: %w", address, err)
		case at.IP.IsLoopback():
		case o.web.Key == "":
			return fmt.Errorf("%s can be reached from other machines, so it needs TLS: add --tls-cert and --tls-key, or listen on 127.0.0.1:%d", address, at.Port)
		case o.clientCA+o.web.Tokens+o.web.Issuer == "":
			return fmt.Errorf("%s can be reached from other machines, so clients must authenticate: add --client-ca, --tokens or --oidc-issuer", address)
		}
	}
	return nil
}

func (o *grpcOptions) serve(ctx context.Context, address string, p *pdp.PDP) error {
	var options []pdp.ServeOption
	if !isSocket(address) {
		options = append(options, pdp.WithTLS(o.web.Certificate, o.web.Key), pdp.WithClientCA(o.clientCA))
	}
	if !isSocket(address) && o.web.Tokens+o.web.Issuer != "" {
		auth, err := identity.New(o.web.Options)
		if err != nil {
			return err
		}
		options = append(options, pdp.WithTokenHolder(func(ctx context.Context, token string) (string, error) {
			holder, err := auth.Holder(ctx, token)
			return holder.GetId(), err
		}))
	}
	listener, err := pdp.Listen(address)
	if err != nil {
		return err
	}
	if !isSocket(address) {
		address = listener.Addr().String()
	}
	slog.Info("serving", "address", address, "revision", p.Revision())
	return p.Serve(ctx, listener, options...)
}
