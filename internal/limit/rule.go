package limit

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/toolquay/toolquay/api/v1alpha1"
	"github.com/toolquay/toolquay/internal/access"
	"github.com/toolquay/toolquay/internal/catalog"
	"github.com/toolquay/toolquay/internal/envelope"
)

const (
	// minLeased is the smallest limit that is shared out in leases. Smaller ones are exact.
	minLeased = 1000
	// leasesPerLimit makes a lease 2% of its limit, up to maxLease.
	leasesPerLimit = 50
	maxLease       = 10_000
	// maxShort is the longest window that replicas count by themselves while Postgres is away.
	maxShort = time.Hour
)

// The limits that nobody declares.
var (
	defaultLimit = v1alpha1.Limit{Name: "default", Per: v1alpha1.PerUser, Calls: 1200, Window: "1m"}
	otherMethods = v1alpha1.Limit{Name: "other methods", Per: v1alpha1.PerUser, Calls: 6000, Window: "1m"}
)

// sharing is how replicas agree on a count.
type sharing int

const (
	// exact asks Postgres about every call.
	exact sharing = iota
	// leased spends a share that Postgres has granted.
	leased
	// lenient is leased, but a user who is not known to be near the limit may run a lease into debt
	// rather than wait. It suits the default limit, which is on every call and bills nobody.
	lenient
	// unshared is counted by each replica alone.
	unshared
)

// rule is one limit of one server, compiled.
type rule struct {
	v1alpha1.Limit
	id      string        // what calls are counted under
	length  time.Duration // of a window; 0 for a calendar month
	tenants labels.Selector
	sharing sharing
}

// rules are all limits of one server.
type rules struct {
	server *catalog.Server
	calls  []*rule
	others []*rule
}

func compile(server *catalog.Server) *rules {
	compiled := &rules{server: server, others: []*rule{newRule(server.Ref, otherMethods, unshared)}}
	for _, limit := range server.Spec.Limits {
		sharing := exact
		if limit.Calls >= minLeased {
			sharing = leased
		}
		compiled.calls = append(compiled.calls, newRule(server.Ref, limit, sharing))
	}
	if len(compiled.calls) == 0 {
		compiled.calls = []*rule{newRule(server.Ref, defaultLimit, lenient)}
	}
	return compiled
}

// newRule errs on the strict side where validation has let something through: a window that cannot
// be read is a month, and a selector that cannot be read selects every tenant.
func newRule(server catalog.Ref, limit v1alpha1.Limit, sharing sharing) *rule {
	r := &rule{Limit: limit, tenants: labels.Everything(), sharing: sharing}
	if limit.Window == "day" {
		r.length = 24 * time.Hour
	} else if length, err := time.ParseDuration(limit.Window); err == nil && length >= time.Second {
		r.length = length
	}
	if selector, err := metav1.LabelSelectorAsSelector((*metav1.LabelSelector)(limit.TenantSelector)); err == nil && limit.TenantSelector != nil {
		r.tenants = selector
	}
	r.id = fmt.Sprintf("%s %q %s %s %t", server, limit.Name, limit.Per, r.length, sharing == unshared)
	return r
}

func (r *rules) forMethod(method string) []*rule {
	switch method {
	case envelope.CallTool, envelope.ReadResource, envelope.GetPrompt:
		return r.calls
	default:
		return r.others
	}
}

func (r *rule) binds(caller *access.Caller) bool {
	return r.tenants.Matches(labels.Set(caller.TenantLabels))
}

func (r *rule) counts(call Call) bool {
	return len(r.Tools) == 0 || call.Method == envelope.CallTool && access.Patterns(r.Tools).Match(call.Tool)
}

// key names the counter that caller's calls go to at the given time.
func (r *rule) key(caller *access.Caller, at time.Time) key {
	k := key{rule: r.id, tenant: caller.Tenant, end: r.windowEnd(at)}
	switch r.Per {
	case v1alpha1.PerSession:
		k.subject = caller.SessionID
	case v1alpha1.PerUser:
		k.subject = caller.Subject
	}
	return k
}

// windowEnd returns the end of the window that holds at, in Unix seconds.
func (r *rule) windowEnd(at time.Time) int64 {
	if r.length == 0 {
		year, month, _ := at.UTC().Date()
		return time.Date(year, month+1, 1, 0, 0, 0, 0, time.UTC).Unix()
	}
	length := int64(r.length / time.Second)
	return (at.Unix()/length + 1) * length
}

func (r *rule) short() bool { return r.length != 0 && r.length <= maxShort }

func (r *rule) lease() int64 { return min(r.Calls/leasesPerLimit, maxLease) }
