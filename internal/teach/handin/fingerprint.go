package handin

import (
	"crypto/sha256"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
)

// Fingerprints are equal for identical code, by the exercise's folder. One that the hand-in lacks has none.
type Fingerprints map[string]string

// Fingerprints goes by the checksums that a ZIP lists, and so unpacks nothing. It works only while Find is visiting.
func (f Found) Fingerprints(projects []string) Fingerprints {
	sources, _ := f.sources() // A recheck reports what cannot be read.
	slices.SortFunc(sources, func(a, b member) int { return strings.Compare(a.name, b.name) })
	prints := Fingerprints{}
	for _, project := range projects {
		folder := SourceFolder + "/" + project + "/"
		var listing []byte
		for _, source := range sources {
			if strings.HasPrefix(source.name, folder) {
				listing = fmt.Appendf(listing, "%q %d %d\n", source.name, source.size, source.checksum())
			}
		}
		if listing != nil {
			prints[project] = fmt.Sprintf("%x", sha256.Sum256(listing))
		}
	}
	return prints
}

func (m member) checksum() uint32 {
	if m.onDisk == "" {
		return m.listedChecksum
	}
	content, _ := m.head(LargestSource)
	return crc32.ChecksumIEEE(content)
}
