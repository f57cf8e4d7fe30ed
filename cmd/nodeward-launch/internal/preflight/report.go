package preflight

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/nodeward/nodeward/cmd/nodeward-launch/internal/account"
)

// Status is how a check came out.
type Status string

// The statuses.
const (
	OK Status = "ok"
	// Warn is a launch that may work.
	Warn    Status = "warn"
	Fail    Status = "fail"
	Skipped Status = "skipped"
)

// Check is one line of the checklist.
type Check struct {
	Name   string `json:"check"`
	Group  string `json:"group,omitempty"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	// Permission is what the caller lacks, where that is why it was skipped.
	Permission string `json:"permission,omitempty"`
}

// Report is the checklist. It is OK if no check failed.
type Report struct {
	OK     bool    `json:"ok"`
	Checks []Check `json:"checks"`
}

func newReport(checks []Check) Report {
	return Report{!slices.ContainsFunc(checks, func(c Check) bool { return c.Status == Fail }), checks}
}

// Print writes the checklist as a table.
func (r Report) Print(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	count := map[Status]int{}
	for _, c := range r.Checks {
		count[c.Status]++
		status := string(c.Status)
		if c.Status == Fail {
			status = "FAIL"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", status, cmp.Or(c.Group, "-"), c.Name, strings.ReplaceAll(c.Detail, "\n", "\n\t\t\t"))
	}
	fmt.Fprintf(table, "\n%d ok, %d failed, %d with a warning, %d skipped\n", count[OK], count[Fail], count[Warn], count[Skipped])
	return table.Flush()
}

func result(status Status, format string, args ...any) Check {
	return Check{Status: status, Detail: fmt.Sprintf(format, args...)}
}

// verdict fails for the faults, if there are any, and is otherwise ok.
func verdict(faults []string, ok Check) Check {
	if len(faults) > 0 {
		return result(Fail, "%s", strings.Join(faults, "\n"))
	}
	return ok
}

// unknown is an error that says why a check cannot be made, and is no failure.
type unknown string

func (u unknown) Error() string { return string(u) }

// stopped is the result of a check that an error ended.
func stopped(err error) Check {
	if permission := account.Denied(err); permission != "" {
		return Check{Status: Skipped, Detail: "needs the permission " + permission, Permission: permission}
	}
	if reason, ok := errors.AsType[unknown](err); ok {
		return result(Skipped, "%s", reason)
	}
	return result(Fail, "%v", err)
}

// blocked keeps a failure that has a line of its own from being reported again.
func blocked(err error, what string) error {
	if err == nil || account.Denied(err) != "" {
		return err
	}
	return unknown("needs " + what)
}

func list(words []string) string { return strings.Join(words, ", ") }
