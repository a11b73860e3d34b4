package authserver

import (
	"context"
	"errors"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
)

type counters struct {
	signIns, tokens metric.Int64Counter
}

func newCounters(meters metric.MeterProvider) (counters, error) {
	meter := meters.Meter("github.com/toolquay/toolquay/authserver")
	signIns, signInsErr := meter.Int64Counter("toolquay.signins",
		metric.WithDescription("Attempts to sign in, by method and outcome."), metric.WithUnit("{attempt}"))
	tokens, tokensErr := meter.Int64Counter("toolquay.token.requests",
		metric.WithDescription("Requests to the token endpoint, by grant type and outcome."), metric.WithUnit("{request}"))
	return counters{signIns: signIns, tokens: tokens}, errors.Join(signInsErr, tokensErr)
}

func (c counters) countSignIn(ctx context.Context, method, outcome string) {
	c.signIns.Add(ctx, 1, metric.WithAttributes(attribute.String("method", method), attribute.String("outcome", outcome)))
}

// countToken counts a request under "ok", or under its OAuth error code.
func (c counters) countToken(ctx context.Context, grantType string, err error) {
	outcome := "ok"
	if refusal, ok := errors.AsType[*oauthError](err); ok {
		outcome = refusal.Code
	} else if err != nil {
		outcome = "temporarily_unavailable"
	}
	c.tokens.Add(ctx, 1, metric.WithAttributes(attribute.String("grant_type", grantType), attribute.String("outcome", outcome)))
}
