package health

import (
	"net"
	"os"
	"testing"
	"testing/synctest"
	"time"
)

func TestAwaitRegistering(t *testing.T) {
	const never = time.Hour
	for name, c := range map[string]struct{ listensAfter, age, want time.Duration }{
		"kubelet runs":            {0, time.Minute, 0},
		"it has just started":     {0, 20 * time.Millisecond, 15 * time.Millisecond},
		"it is starting":          {298 * time.Millisecond, 0, 333 * time.Millisecond},
		"it does not start":       {never, 0, 2 * time.Second},
		"the clock has gone back": {0, -time.Hour, 35 * time.Millisecond},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir()) // A socket's path must be short.
			synctest.Test(t, func(t *testing.T) {
				defer time.AfterFunc(c.listensAfter, func() {
					listener, err := net.Listen("unix", "socket")
					if err != nil {
						t.Error(err)
						return
					}
					t.Cleanup(func() { _ = listener.Close() })
					if err := os.Chtimes("socket", time.Time{}, time.Now().Add(-c.age)); err != nil {
						t.Error(err)
					}
				}).Stop()
				synctest.Wait()
				began := time.Now()
				awaitRegistering(t.Context(), "socket")
				if got := time.Since(began); got != c.want {
					t.Errorf("waited %v, want %v", got, c.want)
				}
			})
		})
	}
}
