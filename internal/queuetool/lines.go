package queuetool

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
)

// longestLine holds a message of 100 MiB, in Base64.
const longestLine = 140 << 20

// measureLines finds a line that is too long, without holding it. fits may refuse a shorter one.
func measureLines(ctx context.Context, file io.Reader, fits func(length int) error) error {
	reader := bufio.NewReaderSize(file, 64<<10)
	for number, length := 1, 0; ctx.Err() == nil; {
		part, err := reader.ReadSlice('\n')
		length += len(part)
		switch {
		case length > longestLine:
			return fmt.Errorf("line %d, cannot be read: it is longer than %d MiB", number, longestLine>>20)
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case err != nil && !errors.Is(err, io.EOF):
			return fmt.Errorf("line %d, cannot be read: %w", number, err)
		}
		if tooLong := fits(length); tooLong != nil {
			return fmt.Errorf("line %d, is not a message: %w", number, tooLong)
		}
		if err != nil {
			return nil
		}
		number, length = number+1, 0
	}
	return ctx.Err()
}

// eachLine visits the lines of a file that has been measured, each with its line feed if it has one.
func eachLine(ctx context.Context, file io.Reader, visit func(number int, line []byte) error) error {
	reader := bufio.NewReaderSize(file, 64<<10)
	for number := 1; ctx.Err() == nil; number++ {
		line, err := reader.ReadBytes('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if len(line) == 0 {
			return nil
		}
		if refusal := visit(number, line); refusal != nil || err != nil {
			return refusal
		}
	}
	return ctx.Err()
}

// trimLine drops what editors leave around a line.
func trimLine(line []byte) []byte { return bytes.Trim(line, " \t\r\n\ufeff\u00a0\x1a") }
