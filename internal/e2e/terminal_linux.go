package e2e

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// StartOnTerminal gives a command a pseudo-terminal of 80 columns as its stdout, and if whole as its stdin and stderr.
func (l Lab) StartOnTerminal(whole bool, args []string) (wait func() (shown string, err error)) {
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	Must(l.T, err)
	l.Cleanup(func() { _ = screen.Close() })
	fd := int(screen.Fd())
	Must(l.T, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	Must(l.T, unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: 80}))
	number, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	Must(l.T, err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	Must(l.T, err)
	cmd := exec.CommandContext(l.Ctx(), l.Box.Binary, args...)
	cmd.Env = slices.Concat(os.Environ(), []string{"LAB_HOME=" + string(l.Box.Home), "NO_COLOR=1"}, l.Env)
	cmd.Dir, cmd.Stdout = l.Dir, terminal
	if whole {
		cmd.Stdin, cmd.Stderr = terminal, terminal
	}
	Must(l.T, cmd.Start())
	Must(l.T, terminal.Close())
	read := make(chan []byte, 1)
	go func() {
		shown, _ := io.ReadAll(screen) // It ends in an error, once the command has closed its side.
		read <- shown
	}()
	return func() (string, error) { return strings.ReplaceAll(string(<-read), "\r", ""), cmd.Wait() }
}
