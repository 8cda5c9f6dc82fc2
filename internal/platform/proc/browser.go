package proc

import (
	"os/exec"
	"runtime"
)

// OpenBrowser asks the desktop to show a URL, and does not wait for it.
func OpenBrowser(url string) error {
	cmd := exec.Command("xdg-open", url)
	switch runtime.GOOS {
	case "darwin":
		cmd = exec.Command("open", url)
	case "windows":
		cmd = exec.Command("rundll32", "url.dll,FileProtocolHandler", url)
	}
	Isolate(cmd) // Ctrl-C must end the guide, not the browser.
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }()
	return nil
}
