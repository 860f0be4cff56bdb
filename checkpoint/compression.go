package checkpoint

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// A Compression is how a checkpoint is stored. Its value is the suffix that Pulumi adds to ".json".
type Compression string

// The compressions that Pulumi writes.
const (
	Plain Compression = ""
	Gzip  Compression = ".gz"
	Zstd  Compression = ".zst"
)

var errTooLarge = fmt.Errorf("%w: it holds more than %d MiB of JSON", ErrLimit, MaxSize>>20)

// CompressionOfName returns the compression that a file's name promises.
func CompressionOfName(name string) Compression {
	for _, c := range []Compression{Gzip, Zstd} {
		if strings.HasSuffix(name, string(c)) {
			return c
		}
	}
	return Plain
}

// compressionOf goes by the content, as Pulumi does, and not by the name.
func compressionOf(data []byte) Compression {
	switch {
	case bytes.HasPrefix(data, []byte{0x1f, 0x8b}):
		return Gzip
	case bytes.HasPrefix(data, []byte{0x28, 0xb5, 0x2f, 0xfd}):
		return Zstd
	}
	return Plain
}

type decompressor interface {
	io.Reader
	Reset(io.Reader) error
}

var decompressors = map[Compression]*sync.Pool{
	Gzip: {New: func() any { return new(gzip.Reader) }},
	Zstd: {New: func() any {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20)) // The options are valid.
		return decoder
	}},
}

// decompress inflates data into buffer if it fits. What does not fit is first counted and thrown
// away, so that a bomb is refused without ever being held in memory.
func (c Compression) decompress(data, buffer []byte) ([]byte, error) {
	reader, _ := decompressors[c].Get().(decompressor)
	defer decompressors[c].Put(reader)

	for size := max(c.likelySize(data), cap(buffer)); ; {
		if cap(buffer) < size {
			buffer = make([]byte, size, size+size/Headroom)
		}
		into := cappedBuffer{data: buffer[:0]}
		err := reader.Reset(bytes.NewReader(data))
		if err == nil {
			err = into.fill(reader)
		}
		switch {
		case into.total > MaxSize:
			return nil, errTooLarge
		case errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF):
			return nil, fmt.Errorf("%w: its compressed stream stops after %d bytes", ErrTruncated, len(data))
		case err != nil:
			return nil, fmt.Errorf("%w: its compressed stream is corrupt: %w", ErrSyntax, err)
		case into.total == len(into.data):
			return into.data, nil
		}
		size = into.total
	}
}

// likelySize is a guess that a lying or truncated file cannot make large.
func (c Compression) likelySize(data []byte) int {
	const usualRatio, highRatio, largest = 16, 200, 160 << 20
	declared := uint64(0)
	var header zstd.Header
	if c == Gzip && len(data) >= 4 {
		declared = uint64(binary.LittleEndian.Uint32(data[len(data)-4:]))
	} else if header.Decode(data) == nil {
		declared = header.FrameContentSize
	}
	if declared > 0 && declared <= largest && int(declared) <= highRatio*len(data) {
		return int(declared)
	}
	return min(usualRatio*len(data), largest)
}

// A cappedBuffer keeps what fits in its capacity, and counts the rest.
type cappedBuffer struct {
	data  []byte
	total int
}

func (b *cappedBuffer) fill(from io.Reader) error {
	for len(b.data) < cap(b.data) {
		n, err := from.Read(b.data[len(b.data):cap(b.data)])
		b.data, b.total = b.data[:len(b.data)+n], b.total+n
		if err == io.EOF { //nolint:errorlint // Only the bare value is a clean end.
			return nil
		} else if err != nil {
			return err
		}
	}
	rest, err := io.Copy(io.Discard, io.LimitReader(from, int64(MaxSize-b.total+1)))
	b.total += int(rest)
	return err
}

func (c Compression) compress(plain []byte) ([]byte, error) {
	var out bytes.Buffer
	var writer io.WriteCloser
	switch c {
	case Plain:
		return plain, nil
	case Gzip:
		writer = gzip.NewWriter(&out)
	case Zstd:
		encoder, _ := zstd.NewWriter(nil) // It has no options to be wrong.
		encoder.ResetContentSize(&out, int64(len(plain)))
		writer = encoder
	}
	_, err := writer.Write(plain)
	err = errors.Join(err, writer.Close())
	return out.Bytes(), err
}
