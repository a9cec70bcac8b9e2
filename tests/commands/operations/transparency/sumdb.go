// Reads a published folder with Go's sumdb packages, and checks what lies beside it.
//
//	sumdb FOLDER LOG_KEY [WITNESS_KEY]
//
// Under FOLDER/proofs, *.tlog-proof are receipts and *.request are add-checkpoint bodies.
package main

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

func must[T any](value T, err error) T {
	require(err == nil, err)
	return value
}

func require(holds bool, problem any) {
	if !holds {
		fmt.Fprintln(os.Stderr, problem)
		os.Exit(1)
	}
}

type folder string

func (f folder) Height() int                     { return 8 }
func (f folder) SaveTiles([]tlog.Tile, [][]byte) {}

func (f folder) read(name string) []byte {
	return must(os.ReadFile(filepath.Join(string(f), name)))
}

// C2SP's paths are Go's without the height, and with "entries" for "data".
func (f folder) tile(t tlog.Tile) []byte {
	return f.read(strings.NewReplacer("tile/8/data", "tile/entries", "tile/8", "tile").Replace(t.Path()))
}

func (f folder) ReadTiles(tiles []tlog.Tile) (data [][]byte, _ error) {
	for _, t := range tiles {
		data = append(data, f.tile(t))
	}
	return data, nil
}

// sumdb/note has no cosignatures of its own, so this follows tlog-cosignature.
type cosigner struct {
	name string
	key  []byte
}

func (c cosigner) Name() string { return c.name }

func (c cosigner) KeyHash() uint32 {
	sum := sha256.Sum256(append([]byte(c.name+"\n"), c.key...))
	return binary.BigEndian.Uint32(sum[:])
}

func (c cosigner) Verify(text, signature []byte) bool {
	message := fmt.Sprintf("cosignature/v1\ntime %d\n%s", binary.BigEndian.Uint64(signature), text)
	return c.key[0] == 4 && ed25519.Verify(c.key[1:], []byte(message), signature[8:])
}

func open(checkpoint []byte, keys ...note.Verifier) tlog.Tree {
	opened := must(note.Open(checkpoint, note.VerifierList(keys...)))
	require(len(opened.Sigs) == len(keys), "a signature is missing")
	lines := strings.Split(opened.Text, "\n")
	require(lines[0] == keys[0].Name(), "another origin")
	return tlog.Tree{N: must(strconv.ParseInt(lines[1], 10, 64)), Hash: must(tlog.ParseHash(lines[2]))}
}

func proofIn(file, label string) (number int64, hashes []tlog.Hash, checkpoint []byte) {
	proof, checkpoint, _ := bytes.Cut(must(os.ReadFile(file)), []byte("\n\n"))
	_, rest, _ := strings.Cut("\n"+string(proof), "\n"+label+" ")
	lines := strings.Split(rest, "\n")
	for _, line := range lines[1:] {
		hashes = append(hashes, must(tlog.ParseHash(line)))
	}
	return must(strconv.ParseInt(lines[0], 10, 64)), hashes, checkpoint
}

func same(ours, theirs []tlog.Hash) bool {
	return len(ours)+len(theirs) == 0 || reflect.DeepEqual(ours, theirs)
}

func main() {
	site := folder(os.Args[1])
	keys := []note.Verifier{must(note.NewVerifier(os.Args[2]))}
	tree := open(site.read("checkpoint"), keys...)
	for _, key := range os.Args[3:] {
		parts := strings.SplitN(key, "+", 3)
		keys = append(keys, cosigner{parts[0], must(base64.StdEncoding.DecodeString(parts[2]))})
	}

	// Build the tree from the entries alone, and hold the root and every tile to it.
	var stored, leaves []tlog.Hash
	built := tlog.HashReaderFunc(func(indexes []int64) (found []tlog.Hash, _ error) {
		for _, index := range indexes {
			found = append(found, stored[index])
		}
		return found, nil
	})
	tiles := tlog.NewTiles(8, 0, tree.N)
	checked := 0
	for _, t := range tiles {
		if t.L != 0 || !isCurrent(t, tree.N) {
			continue
		}
		t.L = -1
		for bundle := site.tile(t); len(bundle) > 0; {
			end := 2 + int(binary.BigEndian.Uint16(bundle))
			stored = append(stored, must(tlog.StoredHashes(int64(len(leaves)), bundle[2:end], built))...)
			leaves, bundle = append(leaves, tlog.RecordHash(bundle[2:end])), bundle[end:]
		}
	}
	require(must(tlog.TreeHash(tree.N, built)) == tree.Hash, "the entries have another root")
	for _, t := range tiles {
		if isCurrent(t, tree.N) {
			require(bytes.Equal(site.tile(t), must(tlog.ReadTileData(t, built))), t.Path())
			checked++
		}
	}
	served := tlog.TileHashReader(tree, site)
	require(must(tlog.TreeHash(tree.N, served)) == tree.Hash, "the tiles have another root")

	receipts := must(filepath.Glob(filepath.Join(string(site), "proofs/*.tlog-proof")))
	for _, file := range receipts {
		index, path, checkpoint := proofIn(file, "index")
		at := open(checkpoint, keys...)
		require(tlog.CheckRecord(path, at.N, at.Hash, index, leaves[index]) == nil, file)
		require(same(path, must(tlog.ProveRecord(at.N, index, served))), file)
	}
	requests := must(filepath.Glob(filepath.Join(string(site), "proofs/*.request")))
	for _, file := range requests {
		old, proof, checkpoint := proofIn(file, "old")
		at := open(checkpoint, keys[0])
		require(tlog.CheckTree(proof, at.N, at.Hash, old, must(tlog.TreeHash(old, served))) == nil, file)
		require(same(proof, must(tlog.ProveTree(at.N, old, served))), file)
	}
	fmt.Println(len(leaves), checked, len(receipts), len(requests))
}

// NewTiles may also list the partial tiles of smaller trees.
func isCurrent(t tlog.Tile, size int64) bool {
	return t.W == 256 || t.N<<8+int64(t.W) == size>>(8*t.L)
}
