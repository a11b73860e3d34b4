package rpc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/toolquay/toolquay/internal/telemetry"
)

// NotFound is the answer both for what does not exist and for what the caller may not see.
func NotFound(kind, name string) error {
	return status.Errorf(codes.NotFound, "there is no %s %q", kind, name)
}

// Invalid blames one field of a request, in its message and in a BadRequest detail for forms.
func Invalid(field, format string, args ...any) error {
	description := fmt.Sprintf(format, args...)
	problem := status.New(codes.InvalidArgument, field+": "+description)
	violation := &errdetails.BadRequest_FieldViolation{Field: field, Description: description}
	if detailed, err := problem.WithDetails(&errdetails.BadRequest{FieldViolations: []*errdetails.BadRequest_FieldViolation{violation}}); err == nil {
		problem = detailed
	}
	return problem.Err()
}

// publicError lets status errors through. It logs any other, and says only what kind it was.
func (s *Server) publicError(ctx context.Context, method string, err error) error {
	if _, public := status.FromError(err); public {
		return err
	}
	if errors.Is(err, context.Canceled) {
		return status.Error(codes.Canceled, "the call was cancelled")
	}
	class := sqlStateClass(err)
	if class == dataException {
		return status.Error(codes.InvalidArgument, "the request holds a value that cannot be stored or looked up, such as a NUL character")
	}
	s.config.Telemetry.Log.ErrorContext(ctx, "API call failed", "method", method, "error", err, telemetry.TraceID(ctx))
	if slices.Contains(passingClasses, class) || unreachable(err) {
		return status.Error(codes.Unavailable, "the database is not answering: try again shortly")
	}
	return status.Error(codes.Internal, "something went wrong: the server's log has the cause")
}

// Classes of SQLSTATE. The passing ones are connection, rollback, resources and operator intervention.
const dataException = "22"

var passingClasses = []string{"08", "40", "53", "57"}

func sqlStateClass(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code[:min(2, len(failure.Code))]
	}
	return ""
}

func unreachable(err error) bool {
	_, connect := errors.AsType[*pgconn.ConnectError](err)
	_, network := errors.AsType[net.Error](err)
	return connect || network || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed)
}
