package console

import (
	"regexp"
	"strings"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// blame shows a refusal on the form. It reports false for an error that is not the visitor's doing.
func (f *form) blame(err error) bool {
	refusal := status.Convert(err)
	switch refusal.Code() {
	case codes.InvalidArgument, codes.AlreadyExists, codes.NotFound, codes.FailedPrecondition,
		codes.PermissionDenied, codes.ResourceExhausted, codes.Aborted:
	default:
		return false
	}
	for _, detail := range refusal.Details() {
		badRequest, _ := detail.(*errdetails.BadRequest)
		for _, violation := range badRequest.GetFieldViolations() {
			if field := f.fieldAt(violation.Field); field != nil {
				field.mark(violation.Description)
				return true
			}
		}
	}
	if field := f.fieldQuotedIn(refusal.Message()); field != nil && refusal.Code() == codes.AlreadyExists {
		field.mark(refusal.Message())
	} else {
		f.Problem = sentence(refusal.Message())
	}
	return true
}

var (
	// pathNoise is all of a path such as client.grant_types[0] but its last name's letters.
	pathNoise = regexp.MustCompile(`\[.*|^[\w.]*\.|_`)
	// predicate matches the API's descriptions whose subject is the field.
	predicate = regexp.MustCompile(`^(is|must|needs|can|cannot) `)
)

func (f *form) fieldAt(path string) *field {
	name := pathNoise.ReplaceAllString(path, "")
	for _, field := range f.Fields {
		if strings.EqualFold(pathNoise.ReplaceAllString(field.Name, ""), name) {
			return field
		}
	}
	return nil
}

// fieldQuotedIn returns the field with the longest entry that a message repeats.
func (f *form) fieldQuotedIn(message string) (quoted *field) {
	longest := 0
	for _, field := range f.Fields {
		for _, entry := range f.list(field.Name) {
			if len(entry) > longest && strings.Contains(strings.ToLower(message), strings.ToLower(entry)) {
				quoted, longest = field, len(entry)
			}
		}
	}
	return quoted
}

func (f *field) mark(description string) {
	if predicate.MatchString(description) {
		description = "this " + description
	}
	f.Problem = sentence(description)
}
