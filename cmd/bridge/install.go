package main

import (
	"errors"
	"io"
	"os"
)

// install copies this program to where a container of another image can run it, under any user.
// The bridge's own image has no cp.
func install(path string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	source, err := os.Open(self)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Chmod(0o755), target.Close())
}
