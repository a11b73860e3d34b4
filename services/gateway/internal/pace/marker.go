package pace

import (
	"cmp"
	"os"
)

// marker is a pipe that takes its place behind the sockets that are ready. Neither a timer nor
// runtime.Gosched would do: the scheduler runs both before it looks at sockets.
type marker struct{ from, to *os.File }

func newMarker() (marker, error) {
	from, to, err := os.Pipe()
	return marker{from, to}, err
}

// awaitReadySockets returns once the poller has handed out all that was ready before.
func (m marker) awaitReadySockets() error {
	raw, err := m.from.SyscallConn()
	if err != nil {
		return err
	}
	// A plain read would find the byte at once. This one is told that there is nothing yet.
	var mark [1]byte
	var markErr error
	written := false
	err = raw.Read(func(uintptr) (done bool) {
		if written {
			return true
		}
		_, markErr = m.to.Write(mark[:])
		written = true
		return markErr != nil
	})
	if err := cmp.Or(markErr, err); err != nil {
		return err
	}
	_, err = m.from.Read(mark[:])
	return err
}

func (m marker) close() {
	_, _ = m.from.Close(), m.to.Close()
}
