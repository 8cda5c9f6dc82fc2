package main

import (
	"archive/zip"
	"bytes"
	"time"
)

// topFolder keeps `unzip` from scattering files over a student's Downloads.
const topFolder = "acklab/"

func archive(files []file) ([]byte, error) {
	var bundle bytes.Buffer
	writer, now := zip.NewWriter(&bundle), time.Now()
	for _, f := range files {
		header := &zip.FileHeader{Name: topFolder + f.name, Method: zip.Deflate, Modified: now}
		header.SetMode(f.mode)
		entry, err := writer.CreateHeader(header)
		if err != nil {
			return nil, err
		}
		if _, err := entry.Write(f.content); err != nil {
			return nil, err
		}
	}
	err := writer.Close()
	return bundle.Bytes(), err
}
