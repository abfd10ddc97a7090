package notify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/interlock/interlock/internal/bearer"
	"github.com/interlock/interlock/pdp/internal/actions"
)

// Available returns the built-in channels that this process's environment is set up for.
func Available() []string {
	return slices.DeleteFunc([]string{"slack", "webhook", "wecom"}, func(name string) bool {
		_, err := builtIn(name, nil)
		return err != nil
	})
}

// channelAt returns a built-in channel to the address that a variable holds.
func channelAt(name, variable, address string, recorder *actions.Recorder) (Channel, error) {
	if u, err := url.Parse(address); err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		return nil, fmt.Errorf("%s must hold its http or https URL", variable)
	}
	switch name {
	case "slack":
		return slack(address), nil
	case "wecom":
		return wecom(address), nil
	default:
		return webhook(address, recorder)
	}
}

// A redirect would carry a notice to a place that nobody chose.
var client = http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

const (
	maxReply  = 64 << 10
	tryTime   = 25 * time.Second
	firstWait = 500 * time.Millisecond
	lastWait  = 30 * time.Second
)

// A laterError is a failure that may pass.
type laterError struct {
	error
	wait time.Duration // what the service asked for, if anything
}

// post never quotes the address, which is a secret.
func post(ctx context.Context, address string, header http.Header, body []byte) (http.Header, []byte, error) {
	ctx, cancel := context.WithTimeout(ctx, tryTime)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return nil, nil, bearer.WithoutURL(err)
	}
	request.Header = header
	header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return nil, nil, laterError{error: bearer.WithoutURL(err)}
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(response.Body, maxReply))
	switch code, refusal := response.StatusCode, fmt.Errorf("the service answered %d", response.StatusCode); {
	case code == http.StatusTooManyRequests || code == http.StatusRequestTimeout || code >= http.StatusInternalServerError:
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After")) // without one, the usual wait applies
		return nil, nil, laterError{refusal, time.Duration(seconds) * time.Second}
	case code >= http.StatusMultipleChoices:
		return nil, nil, refusal
	case err != nil:
		return nil, nil, laterError{error: err}
	}
	return response.Header, reply, nil
}

// retry tries with growing waits, until ctx ends or a failure is for good.
func retry(ctx context.Context, try func() error) error {
	for wait := firstWait; ; wait = min(2*wait, lastWait) {
		err := try()
		later, ok := errors.AsType[laterError](err)
		if !ok {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(max(wait, later.wait)):
		}
	}
}
