// Package worksheets carries the built-in course's folder into the binary.
package worksheets

import "embed"

// Files holds the manifest and the worksheets.
//
//go:embed course.toml *.md
var Files embed.FS
