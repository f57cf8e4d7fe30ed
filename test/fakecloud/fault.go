package fakecloud

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// A Fault spoils the replies to some requests. Set one of Status, Empty, Stall
// and Cut.
type Fault struct {
	// Op is the start of the operations' names: "imds:", "ec2:DescribeTags".
	Op string
	// From limits the fault to one instance's requests.
	From *Instance
	// Times is how many requests are hit. Zero means all, until cleared.
	Times int

	// Status is an HTTP error. Code is AWS's name for it, and has a default.
	Status int
	Code   string
	// Empty gives 200 and no body.
	Empty bool
	// Stall gives nothing, until the client gives up.
	Stall bool
	// Cut drops the connection half way through the body.
	Cut bool
}

// Inject adds a fault, and returns the function that clears it.
func (c *Cloud) Inject(fault Fault) (clear func()) {
	c.Update(func() { c.faults = append(c.faults, &fault) })
	return func() { c.Update(func() { c.dropFault(&fault) }) }
}

// ClearFaults clears every fault.
func (c *Cloud) ClearFaults() { c.Update(func() { c.faults = nil }) }

func (c *Cloud) dropFault(fault *Fault) {
	c.faults = slices.DeleteFunc(c.faults, func(f *Fault) bool { return f == fault })
}

func (c *Cloud) takeFault(op string, from *Instance) Fault {
	for _, fault := range c.faults {
		if strings.HasPrefix(op, fault.Op) && (fault.From == nil || fault.From == from) {
			if fault.Times--; fault.Times == 0 {
				c.dropFault(fault)
			}
			return *fault
		}
	}
	return Fault{}
}

func (f Fault) code() string {
	switch {
	case f.Code != "":
		return f.Code
	case f.Status == http.StatusTooManyRequests:
		return "ThrottlingException"
	case f.Status == http.StatusForbidden:
		return "AccessDenied"
	}
	return strings.ReplaceAll(http.StatusText(f.Status), " ", "")
}

// deliver sends the call's reply, as spoilt by the fault if there is one.
func (f Fault) deliver(w http.ResponseWriter, k *call) {
	if f.Stall {
		<-k.Context().Done()
		return
	}
	maps.Copy(w.Header(), k.reply.Header())
	if f.Empty {
		return
	}
	body := k.reply.Body.Bytes()
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(k.reply.Code)
	if f.Cut {
		_, _ = w.Write(body[:len(body)/2])
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	}
	_, _ = w.Write(body)
}
