package doctor

import (
	"fmt"
	"slices"
	"strings"
)

// Outcome is how a check went.
type Outcome string

// The outcomes.
const (
	OK Outcome = "ok"
	// Warning is a fault that does not keep the node from working.
	Warning Outcome = "warning"
	Failed  Outcome = "failed"
	// Skipped is a check that needs one that failed.
	Skipped Outcome = "skipped"
)

// Result is what one check saw. It holds no secret.
type Result struct {
	Check   string  `json:"check"`
	Outcome Outcome `json:"outcome"`
	Detail  string  `json:"detail,omitempty"`
	Remedy  string  `json:"remedy,omitempty"`
}

// String is one line, for the console.
func (r Result) String() string { return r.Check + ": " + r.Detail + ". " + r.Remedy }

// Report is the outcome of an examination.
type Report struct {
	// Finding is the first failure, else the first warning. It is nil on a
	// healthy node.
	Finding *Result  `json:"finding"`
	Checks  []Result `json:"checks"`
}

// String is the report as a person reads it: every check, and last the cause.
func (r Report) String() string {
	var text strings.Builder
	for _, result := range r.Checks {
		detail := result.Detail
		if r.Finding != nil && result.Check == r.Finding.Check {
			detail = "see below"
		}
		text.WriteString(strings.TrimSpace(fmt.Sprintf("%-8s %-15s %s", result.Outcome, result.Check, detail)) + "\n")
	}
	if r.Finding == nil {
		return text.String() + "\nNothing is wrong.\n"
	}
	return text.String() + "\n" + paragraph("Cause: ", r.Finding.Detail) + paragraph("Remedy:", r.Finding.Remedy)
}

// paragraph wraps text at 80 columns, under its heading.
func paragraph(heading, text string) (wrapped string) {
	line := heading
	for word := range strings.FieldsSeq(text) {
		if len(line)+1+len(word) > 80 && len(line) > len(heading) {
			wrapped, line = wrapped+line+"\n", strings.Repeat(" ", len(heading))
		}
		line += " " + word
	}
	return wrapped + line + "\n"
}

func ok(format string, args ...any) Result {
	return Result{Outcome: OK, Detail: fmt.Sprintf(format, args...)}
}

func failed(cause error, remedy string) Result {
	return Result{Outcome: Failed, Detail: cause.Error(), Remedy: remedy}
}

func warning(cause error, remedy string) Result {
	return Result{Outcome: Warning, Detail: cause.Error(), Remedy: remedy}
}

func firstCause(results []Result) *Result {
	for _, outcome := range []Outcome{Failed, Warning} {
		if i := slices.IndexFunc(results, func(r Result) bool { return r.Outcome == outcome }); i >= 0 {
			return &results[i]
		}
	}
	return nil
}
