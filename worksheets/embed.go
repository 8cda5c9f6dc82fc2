// Package worksheets carries the course's Markdown files into the binary.
package worksheets

import "embed"

// Files holds NAME.md for each name in Order.
//
//go:embed *.md
var Files embed.FS

// Order lists the worksheets as they are taught.
func Order() []string {
	return []string{"setup", "dead-letters", "ack-modes", "persistence", "redelivery-delay", "once-only", "recap"}
}
