//go:build !linux

package resident

// Trim does nothing outside Linux.
func Trim() error { return nil }
