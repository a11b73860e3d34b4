// Package storedformat names the form in which toolquay keeps things: the database with its hashes
// and sealed values, the data folder, and the custom resources.
package storedformat

// Version is the format that this program writes. It opens every earlier one, as test/upgrade shows.
//
// Version 1 is the schema of the first release's migrations, the files of package datadir, and
// toolquay.io/v1alpha1. Raise it when an earlier release would misread a data folder. A migration
// alone needs no new version, since the database carries the number of its last one.
const Version = 1
