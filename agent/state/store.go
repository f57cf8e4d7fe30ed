package state

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/nodeward/nodeward/agent/config"
)

// Where the agent keeps its own files.
const (
	Dir    = "/var/lib/nodeward"
	RunDir = "/run/nodeward"
)

// maxHistory bounds the generations that are kept.
const maxHistory = 20

// Store holds State and Boot, and keeps them on disk.
type Store struct {
	State State
	Boot  Boot

	// Log is told of damage that a Save mends.
	Log *slog.Logger

	dir, runDir string
	// written is what files are known to hold, by path.
	written map[string][]byte
	// targets are those of the generations in use, so that no fault of the disk
	// takes away the way back.
	targets map[int][]byte
}

// Open reads what is stored under root. It changes nothing, so it may be called
// beside a running agent. The Store is usable even with an error: a part that
// cannot be read starts empty.
func Open(root string) (*Store, error) {
	s := &Store{
		State: newState(), Boot: newBoot(), Log: slog.Default(),
		dir: filepath.Join("/", root, Dir), runDir: filepath.Join("/", root, RunDir),
		written: map[string][]byte{}, targets: map[int][]byte{},
	}
	return s, errors.Join(load(s.statePath(), &s.State), load(s.bootPath(), &s.Boot))
}

func newState() State {
	return State{Version: Version, Sources: map[string][]config.Layer{}, Files: map[string]*File{}, Restarts: map[string][]time.Time{}}
}

func newBoot() Boot {
	return Boot{
		Version: Version, Started: map[string]string{}, Seen: map[string]Digests{},
		Loaded: map[string]*Loaded{}, Pins: map[string]Pin{}, Owed: map[string]int{},
	}
}

func (s *Store) statePath() string { return filepath.Join(s.dir, "state.json") }
func (s *Store) bootPath() string  { return filepath.Join(s.runDir, "boot.json") }

func (s *Store) targetPath(generation int) string {
	return filepath.Join(s.dir, "generations", strconv.Itoa(generation)+".json")
}

// Save writes whatever changed since the last Save. The spares wait until no
// change is in progress, so that they cost a boot no time.
func (s *Store) Save() error {
	current, trial := s.State.Current, s.State.Trial
	maps.DeleteFunc(s.targets, func(n int, _ []byte) bool { return n != current && (trial == nil || n != trial.Number) })
	saveAs := func(suffix string) error {
		return errors.Join(s.saveState(suffix), save(s, s.bootPath()+suffix, s.Boot))
	}
	if err := saveAs(""); err != nil || trial != nil || current == 0 {
		return err
	}
	return saveAs(spare)
}

// saveState writes State after the targets that it names.
func (s *Store) saveState(suffix string) error {
	for generation, data := range s.targets {
		if err := s.write(s.targetPath(generation)+suffix, data); err != nil {
			return err
		}
	}
	return save(s, s.statePath()+suffix, s.State)
}

// SaveBoot is Save for Boot alone.
func (s *Store) SaveBoot() error { return save(s, s.bootPath(), s.Boot) }

func save[T State | Boot](s *Store, path string, value T) error {
	data, err := encode(value)
	if err != nil {
		return err
	}
	return s.write(path, data)
}

// Reset forgets everything, on disk too. State goes last, since it is what tells
// the next run that there is more to remove.
func (s *Store) Reset() error {
	entries, err := os.ReadDir(s.dir)
	for _, entry := range entries {
		if path := filepath.Join(s.dir, entry.Name()); path != s.statePath() {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	if err != nil {
		return err
	}
	s.State, s.written, s.targets = newState(), map[string][]byte{}, map[int][]byte{}
	return os.RemoveAll(s.statePath())
}

// SetTarget takes what the generation on trial asks for. Save stores it.
func (s *Store) SetTarget(generation int, target Target) {
	s.targets[generation], _ = encode(target) // Config and Lookups are made to survive that.
}

// Target returns what a generation asks for.
func (s *Store) Target(generation int) (target Target, err error) {
	data := s.targets[generation]
	if data == nil {
		data, err = read(s.targetPath(generation))
	}
	if err == nil {
		s.targets[generation], err = data, json.Unmarshal(data, &target)
	}
	if err != nil {
		return target, fmt.Errorf("reading generation %d: %w", generation, err)
	}
	return target, nil
}

// Record adds a change that ended to the history. The oldest makes room for
// it, unless that is the last good one.
func (s *Store) Record(generation Generation) {
	history := append(s.State.History, generation) //nolint:gocritic // Assigned back below.
	if len(history) > maxHistory {
		oldest := slices.IndexFunc(history, func(g Generation) bool { return g.Number != s.State.Current })
		for _, suffix := range []string{"", spare, damaged, spare + damaged} {
			_ = os.RemoveAll(s.targetPath(history[oldest].Number) + suffix) // Left behind, it only takes space.
		}
		history = slices.Delete(history, oldest, oldest+1)
	}
	s.State.History = history
	s.Distrust() // Or what is known would grow with each generation.
}

// Generation returns the history's entry with this number, or the zero value.
func (s *State) Generation(number int) Generation {
	for _, generation := range s.History {
		if generation.Number == number {
			return generation
		}
	}
	return Generation{}
}

// NextNumber returns the number for a new generation.
func (s *State) NextNumber() int {
	if len(s.History) == 0 {
		return 1
	}
	return s.History[len(s.History)-1].Number + 1
}

// InEffect returns the target that the machine under root runs, or is trying.
func InEffect(root string) (Target, error) {
	s, err := Open(root)
	if err != nil {
		return Target{}, fmt.Errorf("reading the stored config: %w", err)
	}
	if trial := s.State.Trial; trial != nil && trial.Error == "" {
		return s.Target(trial.Number)
	}
	return s.Target(s.State.Current)
}
