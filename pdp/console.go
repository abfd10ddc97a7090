package pdp

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"

	"github.com/interlock/interlock/internal/identity"
	"github.com/interlock/interlock/pdp/internal/admin"
	"github.com/interlock/interlock/pdp/internal/console"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// ConsoleOptions says who may log in to the web console, and where it is reached. The holder
// of $INTERLOCK_ADMIN_TOKEN always may, as "admin".
type ConsoleOptions struct {
	// Tokens is a file of admin tokens, as for [WithAdminTokens].
	Tokens string
	// Owner and OwnerToken are one more admin. The link /console/#token=TOKEN logs in.
	Owner, OwnerToken string
	// OIDC, if it has an issuer, lets people sign in there.
	OIDC ConsoleOIDC
	// Hosts are accepted beside the loopback names and the address that was dialled.
	Hosts []string
	// PublicURL is the scheme and host of a reverse proxy before the console.
	PublicURL string
}

// ConsoleOIDC is a client of an OpenID provider, whose redirect URI is /console/callback.
type ConsoleOIDC struct {
	Issuer, ClientID string
	// ClientSecret is empty for a public client.
	ClientSecret string
	// Scopes are asked for beside openid.
	Scopes []string
	// NameClaim and RolesClaim default to sub and roles.
	NameClaim, RolesClaim string
	// Roles maps values of the roles claim to viewer, approver or admin. The default maps
	// interlock-viewer, interlock-approver and interlock-admin. Anyone else is refused.
	Roles map[string]string
}

// ErrNoConsole means that the state is in memory, or in another process.
var ErrNoConsole = errors.New("the console needs a state that this process has opened, and that is not in memory")

// Console returns the web console of this decision point, which answers below /console/.
// It always needs a login.
func (p *PDP) Console(o ConsoleOptions) (http.Handler, error) {
	return o.handler(p.adminService(), p.config.log)
}

// Console returns the web console of a state that [OpenAdmin] has opened, and of all the
// policies that it knows. People act in the names that they log in with.
func (a *Admin) Console(o ConsoleOptions) (http.Handler, error) {
	return o.handler(a.local, slog.Default())
}

func (o ConsoleOptions) handler(service *admin.Service, log *slog.Logger) (http.Handler, error) {
	if service == nil {
		return nil, ErrNoConsole
	}
	owners := admin.NewTokens()
	if o.Owner != "" {
		if err := owners.Add(admin.Operator{Name: o.Owner, Role: admin.Admin}, o.OwnerToken); err != nil {
			return nil, fmt.Errorf("the owner's token: %w", err)
		}
	}
	tokens, err := adminTokens(owners, o.Tokens, log)
	if err != nil {
		return nil, err
	}
	if err := guardTokenFile(context.Background(), service.State, o.Tokens); err != nil {
		return nil, err
	}
	return console.New(service, console.Options{
		Tokens: tokens, Roles: o.OIDC.Roles, Hosts: o.Hosts, PublicURL: o.PublicURL, Log: log,
		Client: identity.Client{
			Issuer: o.OIDC.Issuer, ID: o.OIDC.ClientID, Secret: o.OIDC.ClientSecret, Scopes: o.OIDC.Scopes,
			NameClaim: o.OIDC.NameClaim, RolesClaim: o.OIDC.RolesClaim,
		},
	})
}

// adminService returns the admin API with no way yet to tell its callers, or nil if the state is in memory.
func (p *PDP) adminService() *admin.Service {
	if p.point.Shared() == nil {
		return nil
	}
	own := p.sources[len(p.sources)-1] // any candidate comes before it
	live := &admin.Live{Point: p.point, Reloader: own.reloader}
	if own.feed != nil {
		live.Outage = own.feed.Outage
	}
	location, _ := p.config.stateLocation() // it has opened
	return admin.New(p.point.Actions, location, live)
}

// adminServer returns the admin API for the callers that operator names, or nil if the state is in memory.
func (p *PDP) adminServer(operator func(context.Context) (admin.Operator, error)) pb.AdminServiceServer {
	if service := p.adminService(); service != nil {
		return service.For(operator)
	}
	return nil
}
