package main

import (
	"bytes"
	"log/slog"
	"os"
	"time"

	"github.com/coreos/go-systemd/v22/journal"
	"github.com/lmittmann/tint"
	"golang.org/x/term"

	"github.com/nodeward/nodeward/agent/printable"
)

var logLevel slog.LevelVar

// newLogger logs to standard error, through hide: in colour on a terminal, and
// with priorities in the journal.
func newLogger(hide func(string) string) *slog.Logger {
	inJournal, _ := journal.StderrIsJournalStream()
	options := &tint.Options{Level: &logLevel, TimeFormat: time.TimeOnly + ".000", NoColor: !colour(os.Stderr)}
	options.ReplaceAttr = func(_ []string, attr slog.Attr) slog.Attr {
		switch _, isError := attr.Value.Any().(error); {
		case attr.Key == slog.TimeKey && inJournal:
			return slog.Attr{}
		case attr.Value.Kind() == slog.KindString || isError:
			return slog.String(attr.Key, printable.Line(hide(attr.Value.String())))
		}
		return attr
	}
	if inJournal {
		return slog.New(tint.NewTextHandler(journalWriter{}, options))
	}
	return slog.New(tint.NewTextHandler(os.Stderr, options))
}

func colour(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

// journalWriter turns the level that starts a line into the journal's prefix for it.
type journalWriter struct{}

func (journalWriter) Write(line []byte) (int, error) {
	level, rest, _ := bytes.Cut(line, []byte(" "))
	priority := map[string]string{"ERR": "<3>", "WRN": "<4>", "INF": "<6>", "DBG": "<7>"}[string(level)]
	_, err := os.Stderr.Write(append([]byte(priority), rest...))
	return len(line), err
}
