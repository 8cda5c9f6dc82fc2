package main

import (
	"context"
	"os"
	"path/filepath"
	"time"
)

// measureFsync times the least that a durable step can cost on the brokers' disk.
func measureFsync(ctx context.Context, r *rig) ([]row, error) {
	file, err := os.Create(filepath.Join(r.dir, "fsync"))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	page := make([]byte, 4096)
	var taken series
	for i := 0; i <= 100*r.samples && ctx.Err() == nil; i++ {
		page[0]++
		began := time.Now()
		// In place, as both engines reuse their journals: a growing file would also sync its size.
		if _, err := file.WriteAt(page, 0); err != nil {
			return nil, err
		}
		if err := file.Sync(); err != nil {
			return nil, err
		}
		if i > 0 { // The first write allocates the page.
			taken = append(taken, milliseconds(time.Since(began)))
		}
	}
	return []row{{name: "The disk alone: write 4 KiB and fsync", unit: "ms", machine: taken}}, ctx.Err()
}
