package installer

import (
	"github.com/rulith-dev/rulith/internal/diskspace"
	"github.com/rulith-dev/rulith/internal/fault"
)

// spareRoom is for the record, the ledger, the logs, and each file's last block.
const spareRoom = 1 << 20

func checkRoom(dir string, bytes int64) error {
	// A disk that cannot be measured is left to say so itself when it is full.
	if free, err := diskspace.Free(dir); err == nil && free < bytes+spareRoom {
		return fault.New(fault.Failed, "there is not enough free space in %s", dir).
			Detail("needed  "+diskspace.Text(bytes+spareRoom), "free    "+diskspace.Text(free)).
			Hint("make room on that disk, or set RULITH_DATA to a folder on another")
	}
	return nil
}
