// Package passwd finds an account as the system's own programs do. Without cgo,
// os/user reads only /etc/passwd, and so misses the accounts of a directory service.
package passwd

import (
	"context"
	"fmt"
	"os/exec"
	"os/user"
	"strings"
)

// Find asks getent for an account by its name or number.
func Find(ctx context.Context, name string) (*user.User, error) {
	line, _ := exec.CommandContext(ctx, "getent", "passwd", "--", name).Output() // without an answer there are no fields
	fields := strings.Split(string(line), ":")
	if len(fields) != 7 {
		return nil, fmt.Errorf("this computer knows no account %s", name)
	}
	return &user.User{Username: fields[0], Uid: fields[2], Gid: fields[3], HomeDir: fields[5]}, nil
}
