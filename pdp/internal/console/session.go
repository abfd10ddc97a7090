package console

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/interlock/interlock/internal/identity"
	"github.com/interlock/interlock/pdp/internal/admin"
	"github.com/interlock/interlock/pdp/internal/state"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A session takes two secrets. One is in a cookie, which no script can read. The other is in
// the page's own storage and comes in a header, so that no other page can act with the cookie,
// and no server on another port, to which a browser sends the cookie too.
const (
	sessionCookie = "interlock_session"
	proofHeader   = "Interlock-Proof"
	sessionTime   = 8 * time.Hour
)

var errNoLogin = status.Error(codes.Unauthenticated, "log in first")

// cookieName keeps consoles on several ports of one host apart.
func cookieName(r *http.Request, name string) string {
	return strings.TrimSuffix(name+"_"+(&url.URL{Host: r.Host}).Port(), "_")
}

func cookie(r *http.Request, name string) string {
	if c, err := r.Cookie(cookieName(r, name)); err == nil {
		return c.Value
	}
	return ""
}

// setCookie removes it if its life is negative.
func setCookie(w http.ResponseWriter, r *http.Request, name, value string, life time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: cookieName(r, name), Value: value, Path: identity.ConsolePath, MaxAge: int(life.Seconds()), HttpOnly: true, SameSite: http.SameSiteStrictMode,
		Secure: strings.HasPrefix(identity.ServerURL(r.Context()), "https:") || strings.HasPrefix(r.Header.Get("Origin"), "https:"),
	})
}

// seal names a text in a way that only the holder of a session's cookie can check.
func seal(secret, text string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(text))
	return fmt.Sprintf("%x", mac.Sum(nil))
}

func sessionID(r *http.Request) string {
	return seal(cookie(r, sessionCookie), r.Header.Get(proofHeader))
}

// open starts a session, which lasts only while this server would accept its credential.
func (c *console) open(w http.ResponseWriter, r *http.Request, operator admin.Operator, credential string) ([]byte, error) {
	secret, proof := rand.Text(), rand.Text()
	login := state.Login{ID: seal(secret, proof), Operator: operator.Name, Role: operator.Role.String(), Credential: seal(secret, credential), Groups: operator.Groups}
	err := c.service.Act(r.Context(), operator.Name, func(a state.Action) (*pb.AuditRecord, error) {
		return &pb.AuditRecord{Action: "login", Reason: "to the console, as " + login.Role}, a.LogIn(login, sessionTime)
	})
	if err != nil {
		return nil, c.stateFails(err)
	}
	setCookie(w, r, sessionCookie, secret, sessionTime)
	return json.Marshal(map[string]string{"proof": proof})
}

// operator returns who is logged in. The holder of a token has the role and the groups that it has now.
func (c *console) operator(r *http.Request) (admin.Operator, error) {
	secret := cookie(r, sessionCookie)
	if secret == "" {
		return admin.Operator{}, errNoLogin
	}
	login, err := c.service.State.Login(r.Context(), sessionID(r))
	if err != nil {
		return admin.Operator{}, c.stateFails(err)
	}
	if login == nil {
		return admin.Operator{}, errNoLogin
	}
	if c.signIn != nil && login.Credential == seal(secret, c.issuerCredential()) {
		return admin.Operator{Name: login.Operator, Role: admin.ParseRole(login.Role), Groups: login.Groups}, nil
	}
	for hash, holder := range c.Tokens().Table {
		if holder.Name == login.Operator && login.Credential == seal(secret, string(hash[:])) {
			return holder, nil
		}
	}
	return admin.Operator{}, errNoLogin
}

func (c *console) logout(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	operator, err := c.operator(r) // only a session may cause a write
	if err == nil {
		err = admin.Status(c.service.Act(r.Context(), operator.Name, func(a state.Action) (*pb.AuditRecord, error) {
			return &pb.AuditRecord{Action: "logout", Reason: "from the console"}, a.LogOut(sessionID(r))
		}))
	}
	if err == nil {
		setCookie(w, r, sessionCookie, "", -time.Second)
	}
	return []byte("{}"), err
}

// stateFails keeps the cause from those who have not logged in: it can describe the configuration.
func (c *console) stateFails(cause error) error {
	if !errors.Is(cause, context.Canceled) {
		c.complaints.Do(func() { c.Log.Warn("the console cannot reach its sessions", "because", cause) })
	}
	return status.Error(codes.Unavailable, "the state does not answer: the server's log says why")
}
