package state

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/nodeward/nodeward/agent/atomicfile"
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

	dir, runDir           string
	savedState, savedBoot []byte
}

// Open reads what is stored under root. The Store is usable even with an
// error: a file that cannot be read is set aside, and its part starts empty.
func Open(root string) (*Store, error) {
	s := &Store{dir: filepath.Join("/", root, Dir), runDir: filepath.Join("/", root, RunDir)}
	var stateErr, bootErr error
	s.State, s.savedState, stateErr = load(s.statePath(), newState)
	s.Boot, s.savedBoot, bootErr = load(s.bootPath(), newBoot)
	return s, errors.Join(stateErr, bootErr)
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

func load[T interface{ check() error }](path string, empty func() T) (T, []byte, error) {
	value := empty()
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		data, err = json.Marshal(value)
		return value, data, err
	}
	if err == nil {
		err = json.Unmarshal(data, &value)
	}
	if err == nil {
		err = value.check()
	}
	if err != nil {
		err = fmt.Errorf("reading %s: %w; starting afresh, with it kept as %[1]s.damaged", path, err)
		return empty(), nil, errors.Join(err, os.Rename(path, path+".damaged"))
	}
	return value, data, nil
}

func (s State) check() error {
	return checkShape(s.Version, s.Sources == nil || s.Restarts == nil || hasNil(s.Files))
}

func (b Boot) check() error {
	return checkShape(b.Version, b.Started == nil || b.Seen == nil || b.Pins == nil || b.Owed == nil || hasNil(b.Loaded))
}

func checkShape(version int, incomplete bool) error {
	if version != Version {
		return fmt.Errorf("its format is version %d, and this release reads %d", version, Version)
	}
	if incomplete {
		return errors.New("it is incomplete")
	}
	return nil
}

func hasNil[T any](m map[string]*T) bool {
	for _, value := range m {
		if value == nil {
			return true
		}
	}
	return m == nil
}

// Save writes whatever changed since the last Save.
func (s *Store) Save() error {
	return errors.Join(save(s.statePath(), s.State, &s.savedState), s.SaveBoot())
}

// SaveBoot is Save for Boot alone.
func (s *Store) SaveBoot() error { return save(s.bootPath(), s.Boot, &s.savedBoot) }

func save[T State | Boot | Target](path string, value T, saved *[]byte) error {
	data, err := json.Marshal(value)
	if err != nil || bytes.Equal(data, *saved) {
		return err
	}
	if err := atomicfile.Write(path, data, 0o600); err != nil {
		return err
	}
	*saved = data
	return nil
}

// Reset forgets everything, on disk too.
func (s *Store) Reset() error {
	s.State, s.savedState = newState(), nil
	return os.RemoveAll(s.dir)
}

// SaveTarget stores what a generation asks for.
func (s *Store) SaveTarget(generation int, target Target) error {
	return save(s.targetPath(generation), target, new([]byte))
}

// Target returns what a generation asks for.
func (s *Store) Target(generation int) (Target, error) {
	var target Target
	data, err := os.ReadFile(s.targetPath(generation))
	if err == nil {
		err = json.Unmarshal(data, &target)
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
		_ = os.Remove(s.targetPath(history[oldest].Number)) // Left behind, it only takes space.
		history = slices.Delete(history, oldest, oldest+1)
	}
	s.State.History = history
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

// Peek reads the State under root, which is empty with an error. Unlike Open it
// changes nothing, so it may be called beside a running agent.
func Peek(root string) (*Store, error) {
	s := &Store{dir: filepath.Join("/", root, Dir)}
	data, err := os.ReadFile(s.statePath())
	if err == nil {
		err = json.Unmarshal(data, &s.State)
	}
	return s, err
}

// InEffect returns the target that the machine under root runs, or is trying.
func InEffect(root string) (Target, error) {
	s, err := Peek(root)
	if err != nil {
		return Target{}, fmt.Errorf("reading the stored config: %w", err)
	}
	if trial := s.State.Trial; trial != nil && trial.Error == "" {
		return s.Target(trial.Number)
	}
	return s.Target(s.State.Current)
}
