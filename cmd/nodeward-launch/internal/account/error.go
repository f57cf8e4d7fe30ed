package account

import (
	"errors"
	"slices"

	"github.com/aws/smithy-go"

	"github.com/nodeward/nodeward/agent/cloud"
)

// Error is a call that failed.
type Error struct {
	// Permission names the call, as IAM does.
	Permission string
	cause      error
}

func (e *Error) Error() string {
	if errors.Is(e.cause, cloud.ErrEmpty) {
		return e.Permission + ": " + cloud.ErrEmpty.Error()
	}
	return e.Permission + ": " + cloud.Reason(e.cause)
}

func (e *Error) Unwrap() error { return e.cause }

// check names the call in its error. empty is asked only if there is none.
func check(permission string, err error, empty func() bool) error {
	if err == nil && empty != nil && empty() {
		err = cloud.ErrEmpty
	}
	if err == nil {
		return nil
	}
	return &Error{permission, err}
}

// Is reports whether AWS answered with one of these error codes.
func Is(err error, codes ...string) bool {
	reply, ok := errors.AsType[smithy.APIError](err)
	return ok && slices.Contains(codes, reply.ErrorCode())
}

// Denied returns the permission for want of which a call failed, if that is why.
func Denied(err error) string {
	if call, ok := errors.AsType[*Error](err); ok && Is(call, "AccessDenied", "AccessDeniedException", "UnauthorizedOperation") {
		return call.Permission
	}
	return ""
}
