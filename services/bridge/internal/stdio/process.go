// Package stdio runs a stdio MCP server as a process group, and exchanges lines with it.
package stdio

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"os/exec"
	"syscall"
	"time"

	"github.com/toolquay/toolquay/internal/child"
	"github.com/toolquay/toolquay/services/bridge/internal/wire"
)

// A process that is told to end gets each of these before the next, harsher step.
const (
	inputGrace  = time.Second     // after its input is closed
	signalGrace = 2 * time.Second // after SIGTERM
)

// Command says how to start a server.
type Command struct {
	Args []string
	Env  []string
	Dir  string
	// MaxLineBytes bounds one message from the server.
	MaxLineBytes int
	Log          *slog.Logger
}

// Process is a running server, with everything that it has started.
type Process struct {
	cmd     *exec.Cmd
	log     *slog.Logger
	maxLine int

	input  chan []byte
	stdout io.Closer
	lines  *bufio.Reader // of stdout
	stderr lastWords

	stop  context.CancelFunc
	ended chan struct{} // closed when the whole group is gone
}

// Start starts a server. The caller must close it.
func Start(command Command) (*Process, error) {
	cmd := exec.Command(command.Args[0], command.Args[1:]...)
	cmd.Env, cmd.Dir = command.Env, command.Dir
	cmd.SysProcAttr = ownGroup()
	pipes, err := startWithPipes(cmd)
	if err != nil {
		return nil, wire.ServerFailed("the server's process could not be started", err.Error())
	}
	ctx, stop := context.WithCancel(context.Background())
	p := &Process{
		cmd: cmd, log: command.Log.With("pid", cmd.Process.Pid), maxLine: command.MaxLineBytes,
		input: make(chan []byte), stdout: pipes.stdout, lines: bufio.NewReaderSize(pipes.stdout, 64<<10),
		stop: stop, ended: make(chan struct{}),
	}
	p.log.Info("process started")
	go p.write(ctx, pipes.stdin)
	go p.supervise(ctx, pipes)
	return p, nil
}

// Send hands the server one message.
func (p *Process) Send(ctx context.Context, message []byte) error {
	line := bytes.NewBuffer(make([]byte, 0, len(message)+1))
	if err := json.Compact(line, message); err != nil {
		return err
	}
	select {
	case p.input <- append(line.Bytes(), '\n'):
		return nil
	case <-p.ended:
		return p.exitError()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Close ends the process group, and returns when it is gone.
func (p *Process) Close() {
	p.stop()
	<-p.ended
	p.stdout.Close()
}

// write is a goroutine of its own so that a caller who gives up never leaves half a line.
func (p *Process) write(ctx context.Context, stdin io.Writer) {
	for {
		select {
		case line := <-p.input:
			if _, err := stdin.Write(line); err != nil {
				p.stop()
			}
		case <-ctx.Done():
			return
		}
	}
}

// supervise waits for the server to exit or be stopped, and then ends all that is left of it.
func (p *Process) supervise(ctx context.Context, pipes pipes) {
	exited, silent := make(chan struct{}), make(chan struct{})
	go func() {
		_ = p.cmd.Wait() // the outcome is in ProcessState
		close(exited)
		p.stop()
	}()
	go func() {
		p.logStderr(pipes.stderr)
		close(silent)
	}()

	<-ctx.Done()
	pipes.stdin.Close()
	await(exited, inputGrace)
	group := -p.cmd.Process.Pid
	_ = syscall.Kill(group, syscall.SIGTERM) // fails only if nobody is left
	// Stderr ends when the last of them exits, which for `npx` or `sh -c` is not the first.
	await(silent, signalGrace)
	await(exited, inputGrace)
	_ = syscall.Kill(group, syscall.SIGKILL)
	_ = p.cmd.Process.Kill() // in case it has left its own group
	<-exited

	// A daemon that left the group could hold the pipes open for ever.
	deadline := time.Now().Add(inputGrace)
	_ = pipes.stdout.SetReadDeadline(deadline)
	_ = pipes.stderr.SetReadDeadline(deadline)
	<-silent
	pipes.stderr.Close()
	p.log.Info("process ended", "status", p.cmd.ProcessState.String())
	close(p.ended)
}

func (p *Process) logStderr(stderr io.Reader) {
	lines := &child.Output{Each: func(line string) {
		p.log.Info("stderr", "line", line)
		p.stderr.add(line)
	}}
	// However the stream ends, its last line may be unfinished.
	_, _ = io.Copy(lines, stderr)
	_, _ = io.WriteString(lines, "\n")
}

func (p *Process) exitError() error {
	return wire.ServerFailed(fmt.Sprintf("the server's process ended (%s)", p.cmd.ProcessState), p.stderr.String())
}

func await(done <-chan struct{}, patience time.Duration) {
	select {
	case <-done:
	case <-time.After(patience):
	}
}
