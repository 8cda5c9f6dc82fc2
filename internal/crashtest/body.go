package crashtest

import (
	"bytes"
	"fmt"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
)

// LargestBody bounds a Campaign's Body, in bytes.
const LargestBody = 1 << 20

// ParseBody makes a Campaign's Body of a file's content. It needs the business ID, unless a header has that.
func ParseBody(file string, saved []byte, headers messaging.Content) ([]byte, error) {
	if len(saved) > LargestBody {
		return nil, exit.Errorf(exit.Usage, "%s is larger than 1 MiB. Use a smaller message.", file)
	}
	body, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), saved) // as Notepad and PowerShell save text
	inHeader := strings.Contains(fmt.Sprint(headers.Headers), BodyPlaceholder)
	if !inHeader && !bytes.Contains(body, []byte(BodyPlaceholder)) {
		return nil, exit.Errorf(exit.Usage, "%s does not hold %s, so its copies could not be told apart. "+
			"Put that where the message has its ID, and save it as UTF-8.",
			file, BodyPlaceholder)
	}
	return body, err
}
