// Package resident keeps what a process needed only to start out of its resident memory.
//
// One program is every part of toolquay, and initialising all its packages touches 45 MiB of it,
// most of which a given service never runs again.
package resident
