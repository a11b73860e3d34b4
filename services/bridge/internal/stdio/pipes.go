package stdio

import (
	"errors"
	"os"
	"os/exec"
)

// pipes are the bridge's ends of a process's streams. Unlike those that exec.Cmd makes, they stay
// readable after the process exits, so its last words are not lost.
type pipes struct {
	stdin, stdout, stderr *os.File
}

func startWithPipes(cmd *exec.Cmd) (pipes, error) {
	inRead, inWrite, inErr := os.Pipe()
	outRead, outWrite, outErr := os.Pipe()
	errRead, errWrite, errErr := os.Pipe()
	defer closeAll(inRead, outWrite, errWrite)
	err := errors.Join(inErr, outErr, errErr)
	if err == nil {
		cmd.Stdin, cmd.Stdout, cmd.Stderr = inRead, outWrite, errWrite
		err = cmd.Start()
	}
	if err != nil {
		closeAll(inWrite, outRead, errRead)
		return pipes{}, err
	}
	return pipes{stdin: inWrite, stdout: outRead, stderr: errRead}, nil
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		file.Close()
	}
}
