// Command trip runs a program, and kills it just after one of its steps: a system call that
// changes a file or gives systemd a job. So a crash lands between any two of them, however
// fast the disk and however busy the machine. It names the step on the console.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"strings"
)

// runs has a byte for each run, so that each draws another step, even after a power cut.
const runs = "/var/lib/trip-runs"

func main() {
	seed := flag.Uint64("seed", 1, "of the draws")
	within := flag.Int("within", 1, "draw one of so many first steps")
	at := flag.String("at", "", "count only the steps that hold this text")
	flag.Parse()

	run, err := countRun()
	if err != nil {
		log.Fatal(err)
	}
	left := rand.New(rand.NewPCG(*seed, run)).IntN(*within)
	last, err := trace(flag.Args(), func(step string) bool {
		if strings.Contains(step, *at) {
			left--
		}
		return left < 0
	})
	if err == nil {
		err = os.WriteFile("/dev/console", fmt.Appendf(nil, "\ntripped after %s;\n", last), 0)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func countRun() (uint64, error) {
	file, err := os.OpenFile(runs, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return 0, err
	}
	_, writeErr := file.WriteString(".")
	err = errors.Join(writeErr, file.Sync(), file.Close())
	all, readErr := os.ReadFile(runs)
	return uint64(len(all)), errors.Join(err, readErr)
}
