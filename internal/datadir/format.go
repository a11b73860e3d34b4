package datadir

import (
	"fmt"
	"path/filepath"
	"strconv"

	"github.com/toolquay/toolquay/internal/storedformat"
)

// Format holds the version of the stored format.
const Format File = "format"

// claimFormat marks a new folder, and refuses one from a later release before anything in it changes.
func (d *Dir) claimFormat() error {
	text, err := d.Secret(Format, func() string { return strconv.Itoa(storedformat.Version) })
	if err != nil {
		return err
	}
	found, err := strconv.Atoi(text)
	if err != nil || found < 1 {
		return fmt.Errorf("%s does not hold a format's number: is this a data folder of toolquay?", filepath.Join(d.Path(), string(Format)))
	}
	if found > storedformat.Version {
		return fmt.Errorf("the data folder %s was written by a newer toolquay (format %d, and this one knows %d): upgrade toolquay, or restore a backup",
			d.Path(), found, storedformat.Version)
	}
	return nil
}
