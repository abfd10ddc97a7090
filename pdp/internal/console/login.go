package console

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"net"
	"net/http"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/interlock/interlock/internal/approver"
	"github.com/interlock/interlock/internal/identity"
	"github.com/interlock/interlock/pdp/internal/admin"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

const (
	// Past so many failed logins from an address, all of its logins are refused for a moment.
	failuresPerSecond, failureBurst = 5, 20

	signInCookie = "interlock_signin"
	signInTime   = 10 * time.Minute
)

// ways tells the login page what to offer.
func (c *console) ways(http.ResponseWriter, *http.Request) ([]byte, error) {
	return json.Marshal(map[string]bool{"token": len(c.Tokens().Table) > 0, "issuer": c.signIn != nil})
}

func (c *console) limited(login endpoint) endpoint {
	return func(w http.ResponseWriter, r *http.Request) ([]byte, error) {
		host, _, _ := net.SplitHostPort(r.RemoteAddr) // any that have none count as one
		failures := c.failures[crc32.ChecksumIEEE([]byte(host))%uint32(len(c.failures))]
		if failures.Tokens() < 1 {
			return nil, status.Error(codes.ResourceExhausted, "too many logins have failed: try again in a moment")
		}
		body, err := login(w, r)
		if err != nil {
			failures.Allow()
			c.Log.Warn("refused a login to the console", "from", r.RemoteAddr, "because", fmt.Sprintf("%.300s", status.Convert(err).Message()))
		}
		return body, err
	}
}

func (c *console) byToken(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	var given struct{ Token string }
	if err := readLogin(w, r, &given); err != nil {
		return nil, err
	}
	token := strings.TrimSpace(given.Token)
	operator, hash := c.Tokens().Holder(token), sha256.Sum256([]byte(token))
	if operator.Name == "" {
		return nil, status.Error(codes.Unauthenticated, "that is no admin token here, and a link is good only until its server stops")
	}
	return c.open(w, r, operator, string(hash[:]))
}

func (c *console) trustIssuer() (err error) {
	if c.Client.Issuer == "" && c.Client.ID == "" {
		return nil
	}
	c.roles = map[string]admin.Role{}
	for value, name := range c.Roles {
		if c.roles[value] = admin.ParseRole(name); c.roles[value] == 0 {
			return fmt.Errorf("the console's role for %q must be viewer, approver or admin, not %q", value, name)
		}
	}
	for role := admin.Viewer; role <= admin.Admin && len(c.Roles) == 0; role++ {
		c.roles["interlock-"+role.String()] = role
	}
	c.signIn, err = identity.NewSignIn(c.Client)
	return err
}

// issuerCredential changes with whatever decides a person's name and role.
func (c *console) issuerCredential() string {
	return fmt.Sprintln(c.Client.Issuer, c.Client.ID, c.Client.NameClaim, c.Client.RolesClaim, c.roles)
}

var errNoIssuer = status.Error(codes.NotFound, "this console has no OpenID issuer")

func callback(r *http.Request) string {
	return identity.ServerURL(r.Context()) + identity.ConsolePath + "callback"
}

func (c *console) start(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if c.signIn == nil {
		return nil, errNoIssuer
	}
	url, secret, err := c.signIn.Start(callback(r))
	if err != nil {
		c.Log.Warn("nobody can sign in to the console", "because", err)
		return nil, status.Error(codes.Unavailable, "the issuer does not answer as it should: the server's log says why")
	}
	setCookie(w, r, signInCookie, secret, signInTime)
	return json.Marshal(map[string]string{"url": url})
}

// byIssuer takes only a code, never a JWT, so no token that an agent holds can log in.
func (c *console) byIssuer(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	var given struct{ State, Code string }
	if c.signIn == nil {
		return nil, errNoIssuer
	}
	if err := readLogin(w, r, &given); err != nil {
		return nil, err
	}
	setCookie(w, r, signInCookie, "", -time.Second)
	name, values, err := c.signIn.Finish(r.Context(), callback(r), cookie(r, signInCookie), given.State, given.Code)
	if err != nil {
		return nil, status.Errorf(codes.Unauthenticated, "the sign-in failed: %.300v", err)
	}
	operator := admin.Operator{Name: name}
	for _, value := range values {
		operator.Role = max(operator.Role, c.roles[value])
		if approver.IsGroup(value) {
			operator.Groups = append(operator.Groups, value)
		}
	}
	if operator.Role == 0 {
		c.service.Refused(r.Context(), name, &pb.AuditRecord{Reason: "a login to the console: the issuer gives this person no role"})
		return nil, status.Errorf(codes.PermissionDenied, "the issuer gives %s no role in this console", name)
	}
	return c.open(w, r, operator, c.issuerCredential())
}
