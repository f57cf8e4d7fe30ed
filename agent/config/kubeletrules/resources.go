package kubeletrules

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/nodeward/nodeward/agent/config/shape"
)

func (s *settings) checkResources() {
	each := func(field string, keys []string, check func(setting)) {
		for key, v := range s.entries(field) {
			if slices.Contains(keys, key) {
				check(v)
			} else {
				s.refuse(v, "is not one of "+strings.Join(keys, ", "), shape.DidYouMean(shape.Nearest(key, keys)))
			}
		}
	}
	resources := []string{"cpu", "memory", "ephemeral-storage", "pid"}
	signals := []string{"memory.available", "allocatableMemory.available", "nodefs.available", "nodefs.inodesFree",
		"imagefs.available", "imagefs.inodesFree", "containerfs.available", "containerfs.inodesFree", "pid.available"}
	quantity := func(v setting) { s.isZero(v) }
	threshold := func(v setting) {
		if strings.HasSuffix(v.text, "%") {
			s.percentage(v)
		} else if s.isZero(v) {
			s.refuse(v, "must be above 0", "write 0% to turn it off")
		}
	}
	each("kubeReserved", resources, quantity)
	each("systemReserved", resources, quantity)
	each("evictionHard", signals, threshold)
	each("evictionSoft", signals, threshold)
	each("evictionMinimumReclaim", signals, func(v setting) {
		if !strings.HasSuffix(v.text, "%") {
			quantity(v)
		} else if s.percentage(v) == 0 {
			s.refuse(v, "must be above 0%", "write 0 to reclaim no more than needed")
		}
	})
	each("evictionSoftGracePeriod", signals, func(v setting) {
		if d, err := time.ParseDuration(v.text); err != nil || d < 0 {
			s.refuse(v, "wants "+string(shape.Duration), "")
		}
	})
	each("qosReserved", []string{"memory"}, func(v setting) { s.percentage(v) })
	if v := s.get("containerLogMaxSize"); v.text != "" {
		quantity(v)
	}
}

// isZero reports whether v is the quantity 0. It refuses what is no quantity.
func (s *settings) isZero(v setting) bool {
	// A long exponent would take ParseQuantity minutes.
	_, exponent, _ := strings.Cut(strings.ToLower(v.text), "e")
	if len(exponent) <= 3 && len(v.text) <= 64 {
		if q, err := resource.ParseQuantity(v.text); err == nil && q.Sign() >= 0 {
			return q.IsZero()
		}
	}
	s.refuse(v, "wants a quantity such as 100m, 512Mi or 1Gi", "")
	return false
}

// percentage returns v's number, or refuses v and returns -1.
func (s *settings) percentage(v setting) float64 {
	number, ok := strings.CutSuffix(v.text, "%")
	if p, err := strconv.ParseFloat(number, 32); ok && err == nil && p >= 0 && p <= 100 {
		return p
	}
	s.refuse(v, "wants a percentage from 0% to 100%", "")
	return -1
}

func (s *settings) checkReservedMemory() {
	for _, node := range s.config.Get("reservedMemory").List() {
		for name, limit := range node.Get("limits").Map() {
			v := setting{limit.Place, "config.reservedMemory.limits." + name, "", limit.Text()}
			if name != "memory" && !strings.HasPrefix(name, "hugepages-") {
				s.refuse(v, "is not memory, nor hugepages-SIZE", "")
			} else if s.isZero(v) {
				s.refuse(v, "must be above 0", "remove it")
			}
		}
	}
}
