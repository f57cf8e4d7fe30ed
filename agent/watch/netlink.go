package watch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"

	"github.com/nodeward/nodeward/agent/nic"
)

// Links calls wake when a network card comes or changes, or loses an address,
// route or rule of nodeward's. It returns when ctx ends.
func Links(ctx context.Context, wake func()) error {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, unix.NETLINK_ROUTE)
	if err != nil {
		return fmt.Errorf("watching links: %w", err)
	}
	socket := os.NewFile(uintptr(fd), "netlink")
	defer socket.Close()
	const groups = unix.RTMGRP_LINK | unix.RTMGRP_IPV4_IFADDR | unix.RTMGRP_IPV6_IFADDR |
		unix.RTMGRP_IPV4_ROUTE | unix.RTMGRP_IPV6_ROUTE | unix.RTMGRP_IPV4_RULE | 1<<(unix.RTNLGRP_IPV6_RULE-1)
	if err := unix.Bind(fd, &unix.SockaddrNetlink{Family: unix.AF_NETLINK, Groups: groups}); err != nil {
		return fmt.Errorf("watching links: %w", err)
	}
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()

	// The delay lets whoever is at work finish: the VPC CNI takes an address off a
	// card to put it back, and fails if it finds it there.
	var due time.Time
	for buffer := make([]byte, 16<<10); ; {
		n, err := socket.Read(buffer)
		switch {
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, os.ErrDeadlineExceeded):
			due = time.Time{}
			wake()
		case err != nil && !errors.Is(err, unix.ENOBUFS):
			return fmt.Errorf("watching links: %w", err)
		case !due.IsZero():
			continue
		default:
			// After ENOBUFS, anything may have been among the lost events.
			if messages, _ := syscall.ParseNetlinkMessage(buffer[:n]); err == nil && !slices.ContainsFunc(messages, concernsCards) {
				continue
			}
			due = time.Now().Add(250 * time.Millisecond)
		}
		_ = socket.SetReadDeadline(due) // It fails only once closed.
	}
}

// concernsCards tells our events from those of pods.
func concernsCards(message syscall.NetlinkMessage) bool {
	attribute := func(header int, kind uint16) []byte {
		attributes, _ := nl.ParseRouteAttrAsMap(message.Data[min(header, len(message.Data)):])
		return attributes[kind].Value
	}
	number := func(header int, kind uint16) uint32 {
		if value := attribute(header, kind); len(value) == 4 {
			return nl.NativeEndian().Uint32(value)
		}
		return 0
	}
	ours := func(table uint32) bool { return table >= nic.FirstTable && table <= nic.LastTable }
	switch message.Header.Type {
	case unix.RTM_NEWLINK:
		// A bridge tells of its ports under its own family, and without their kind.
		return message.Data[0] == unix.AF_UNSPEC && attribute(unix.SizeofIfInfomsg, unix.IFLA_LINKINFO) == nil
	case unix.RTM_NEWADDR:
		// A new lease for the primary, whose routes went unannounced with the last.
		return number(unix.SizeofIfAddrmsg, unix.IFA_FLAGS)&unix.IFA_F_PERMANENT == 0
	case unix.RTM_DELADDR:
		return number(unix.SizeofIfAddrmsg, unix.IFA_FLAGS)&unix.IFA_F_NOPREFIXROUTE != 0
	case unix.RTM_DELROUTE:
		return ours(number(unix.SizeofRtMsg, unix.RTA_TABLE)) || ours(number(unix.SizeofRtMsg, unix.RTA_PRIORITY))
	case unix.RTM_DELRULE:
		return ours(number(unix.SizeofRtMsg, unix.FRA_TABLE))
	}
	return false
}
