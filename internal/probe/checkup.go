package probe

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/toolquay/toolquay/api/identity"
	"github.com/toolquay/toolquay/api/v1alpha1"
	"github.com/toolquay/toolquay/internal/bridgeconf"
	"github.com/toolquay/toolquay/internal/catalog"
)

// stdioHandshakeInterval is long because each handshake may start a process.
const stdioHandshakeInterval = 5 * time.Minute

// Checkup is one look at a pod, by the operator or by `toolquay up`.
type Checkup struct {
	Pod catalog.Pod
	// Identity is the platform's own, for this server.
	Identity      string
	Stdio, Pinned bool
	// Answered is when the pod last passed a handshake. It is zero if it has not, or has failed one since.
	Answered time.Time
}

// Findings are what a checkup found.
type Findings struct {
	// Handshake is nil if the last one stands.
	Handshake *v1alpha1.Handshake
	// LastCrash describes the last of a stdio server's processes that ended unasked.
	LastCrash string
}

// Run shakes hands with the pod, unless that would cost a stdio server more than it is worth.
func (c Checkup) Run(ctx context.Context, now time.Time) (Findings, error) {
	var findings Findings
	header := http.Header{"Host": {c.Pod.Host()}, identity.HeaderIdentity: {c.Identity}}
	if c.Stdio {
		report, err := processReport(ctx, "http://"+c.Pod.Addr+bridgeconf.ReportPath, header)
		if err != nil {
			return findings, fmt.Errorf("ask the bridge about its processes: %w", err)
		}
		findings.LastCrash = report.LastCrash
		due := c.Pinned || now.Sub(c.Answered) >= stdioHandshakeInterval
		// With no place free, a handshake would end a user's session, or fail for no fault of the server's.
		if !c.Answered.IsZero() && (!due || report.Full) {
			return findings, nil
		}
	}
	handshake, err := Handshake(ctx, "http://"+c.Pod.Addr+c.Pod.Path, header)
	if err == nil {
		findings.Handshake = &handshake
	}
	return findings, err
}

func processReport(ctx context.Context, url string, header http.Header) (report bridgeconf.Report, err error) {
	ctx, cancel := context.WithTimeout(ctx, defaultTimeout)
	defer cancel()
	transport := HTTP{Header: header, Via: &http.Transport{DisableKeepAlives: true}}
	response, err := transport.Send(ctx, http.MethodGet, url, nil, nil)
	if err != nil {
		return report, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return report, NewHTTPError(response)
	}
	err = json.NewDecoder(io.LimitReader(response.Body, maxErrorBytes)).Decode(&report)
	return report, err
}
