// Command serve runs inside a test node, and runs the test bed's scripts there.
package main

import (
	"log"
	"net"
	"net/rpc"
	"os"
	"time"

	"github.com/nodeward/nodeward/test/bed/shell"
)

func main() {
	if err := rpc.Register(shell.Shell{}); err != nil {
		log.Fatal(err)
	}
	if listener, err := net.Listen("unix", shell.Socket); err == nil {
		rpc.Accept(listener)
	}
	// The socket's folder exists only in a container. In a machine, udev makes the port.
	for ; ; time.Sleep(100 * time.Millisecond) {
		if port, err := os.OpenFile(shell.Port, os.O_RDWR, 0); err == nil {
			rpc.ServeConn(port)
		}
	}
}
