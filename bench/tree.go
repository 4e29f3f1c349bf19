//go:build linux

package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// writeTree makes the same tree every time, shaped like node_modules: most
// files are small and a few are large, and the text deflates about as code does.
func writeTree(dir string, files int, bytes int64) error {
	random := rand.New(rand.NewPCG(1, 2))
	weights, sum := make([]float64, files), 0.0
	for i := range weights {
		weights[i] = math.Exp(1.9 * random.NormFloat64())
		sum += weights[i]
	}
	words := make([]string, 20000)
	for i := range words {
		word := make([]byte, 3+random.IntN(10))
		for j := range word {
			word[j] = byte('a' + random.IntN(26))
		}
		words[i] = string(word) + []string{" ", ".", "(", ");\n    ", " = ", ", "}[random.IntN(6)]
	}
	common := rand.NewZipf(random, 1.3, 2, uint64(len(words)-1))

	var text []byte
	for i, weight := range weights {
		size := int(weight / sum * float64(bytes))
		for text = text[:0]; len(text) < size; {
			text = append(text, words[common.Uint64()]...)
		}
		folder := filepath.Join(dir, "node_modules", fmt.Sprint("package-", i/25), []string{"", "lib", "dist/esm"}[i%3])
		if err := os.MkdirAll(folder, 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(folder, fmt.Sprint("module-", i, ".js")), text[:size], 0o644); err != nil {
			return err
		}
	}
	return nil
}
