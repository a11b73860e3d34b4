package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/toolquay/toolquay/internal/catalog"
	"github.com/toolquay/toolquay/internal/printable"
)

const maxRefusalBytes = 64 << 10

// throughGateway is leaf for a command that speaks MCP to the server that its first argument names.
func throughGateway(cmd *cobra.Command, work func(r *run, session *mcp.ClientSession, args []string) error) *cobra.Command {
	cmd.Annotations = usesServers
	cmd.Long = cmd.Short + ", through the gateway.\n\nThis uses TOOLQUAY_TOKEN if it is set. Otherwise it makes a key for the one request, and revokes it."
	var as holder
	cmd.Flags().StringVarP(&as.tenant, "tenant", "t", "", "act in this tenant (default: your own, or for the admin token \"default\")")
	cmd.Flags().StringVar(&as.user, "user", "", "act for the user with this email")
	timeout := cmd.Flags().Duration("timeout", 5*time.Minute, "how long to wait for the answer")
	return leaf(cmd, func(r *run, args []string) error {
		ref, err := r.parseServer(args[0])
		if err != nil {
			return err
		}
		// A bundle's URL differs from a server's, and its name need not say which it is.
		if server, err := r.server(args[0]); err == nil {
			ref = refOf(server)
		}
		bearer, release, err := r.borrowKey(ref, as, *timeout)
		if err != nil {
			return err
		}
		defer release()
		var cancel context.CancelFunc
		r.ctx, cancel = context.WithTimeout(r.ctx, *timeout)
		defer cancel()
		err = r.withSession(ref, bearer, func(session *mcp.ClientSession) error { return work(r, session, args[1:]) })
		if err != nil && errors.Is(r.ctx.Err(), context.DeadlineExceeded) {
			return failure{exitTryLater, fmt.Sprintf("%s did not answer within %s", ref, *timeout), "It may still do the work. --timeout waits longer."}
		}
		return err
	})
}

func (r *run) withSession(ref catalog.Ref, bearer string, work func(*mcp.ClientSession) error) error {
	door := &gatewayTransport{bearer: bearer}
	client := mcp.NewClient(&mcp.Implementation{Name: "toolquay", Version: r.cmd.Root().Version}, &mcp.ClientOptions{
		Capabilities:                &mcp.ClientCapabilities{},
		ProgressNotificationHandler: func(_ context.Context, n *mcp.ProgressNotificationClientRequest) { r.showProgress(n.Params) },
	})
	session, err := client.Connect(r.ctx, &mcp.StreamableClientTransport{
		Endpoint:             r.URL + ref.Path() + "/mcp",
		HTTPClient:           &http.Client{Transport: door, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
		DisableStandaloneSSE: true,
	}, nil)
	if err != nil {
		return door.explain(err)
	}
	defer session.Close()
	return door.explain(work(session))
}

func (r *run) showProgress(progress *mcp.ProgressNotificationParams) {
	done := fmt.Sprintf("%g", progress.Progress)
	if progress.Total > 0 {
		done = fmt.Sprintf("%3.0f%%", 100*progress.Progress/progress.Total)
	}
	r.note("[%s] %s", done, printable.Line(progress.Message, maxCellLength))
}

// gatewayTransport adds the token, and keeps the gateway's reason for a refusal, which the SDK drops.
type gatewayTransport struct {
	bearer string
	last   atomic.Pointer[error]
}

func (g *gatewayTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+g.bearer)
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		g.last.Store(new(status.Errorf(codes.Unavailable, "cannot reach the gateway: %v", err)))
		return nil, err
	}
	if request.Method == http.MethodPost {
		g.last.Store(new(refusalOf(response)))
	}
	return response, nil
}

var refusalExitCodes = map[int]int{
	http.StatusUnauthorized:       exitNotAllowed,
	http.StatusForbidden:          exitNotAllowed,
	http.StatusNotFound:           exitNotFound,
	http.StatusTooManyRequests:    exitTryLater,
	http.StatusBadGateway:         exitTryLater,
	http.StatusServiceUnavailable: exitTryLater,
}

// refusalOf leaves the response's body to be read again.
func refusalOf(response *http.Response) error {
	exitCode, refused := refusalExitCodes[response.StatusCode]
	if !refused {
		return nil
	}
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxRefusalBytes))
	response.Body.Close()
	response.Body = io.NopCloser(bytes.NewReader(body))
	reply := struct{ Error jsonrpc.Error }{jsonrpc.Error{Message: response.Status}}
	_ = json.Unmarshal(body, &reply) // a proxy's page leaves only the status to tell
	failed := failure{exitCode: exitCode, message: reply.Error.Message}
	switch wait := response.Header.Get("Retry-After"); {
	case wait != "":
		failed.next = "Try again in " + wait + " s."
	case exitCode == exitNotAllowed:
		failed.next = "A token is for one server. Unset TOOLQUAY_TOKEN, or make another with `toolquay key create`."
	case exitCode == exitNotFound:
		failed.next = "`toolquay servers` shows what you may use."
	}
	return failed
}

// explain prefers the gateway's or the server's own words to the SDK's.
func (g *gatewayTransport) explain(err error) error {
	if _, explained := errors.AsType[failure](err); err == nil || explained {
		return err
	}
	if last := g.last.Load(); last != nil && *last != nil {
		return *last
	}
	if answer, ok := errors.AsType[*jsonrpc.Error](err); ok {
		if answer.Code == jsonrpc.CodeInvalidParams {
			return failure{exitCode: exitUsage, message: answer.Message}
		}
		return fmt.Errorf("the server failed: %s", answer.Message)
	}
	return err
}
