package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

// runAsInit does the duty of a container's first process, which inherits every orphan and must reap
// it. The bridge proper runs as its child, so that this never takes an exit that os/exec waits for.
func runAsInit() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	bridge, err := os.StartProcess(self, os.Args, &os.ProcAttr{Files: []*os.File{os.Stdin, os.Stdout, os.Stderr}})
	if err != nil {
		return err
	}
	go func() {
		for received := range signals {
			_ = bridge.Signal(received) // fails only once it has exited
		}
	}()

	for {
		var status syscall.WaitStatus
		switch pid, err := syscall.Wait4(-1, &status, 0, nil); {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return err
		case pid == bridge.Pid && status.Signaled():
			return fmt.Errorf("ended by a signal: %s", status.Signal())
		case pid == bridge.Pid:
			os.Exit(status.ExitStatus()) // it has said why
		}
	}
}
