//go:build linux

// Bench measures Rulith beside its peers, in one run on one machine, and prints
// a Markdown table of medians, ratios and targets. It works in a temporary
// folder with a home of its own.
//
//	go run ./bench [-runs N] [-files N] [-megabytes N] [CASE...]
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
)

// benchmark is one case. Each family of cases has a file of its own.
type benchmark struct {
	name string
	run  func(*lab) ([]row, error)
}

func benchmarks() []benchmark {
	return []benchmark{
		{"verify", verifyCase}, {"install", installCase}, {"scale", scaleCase}, {"large-file", largeFileCase},
		{"exec", execCase}, {"call", callCase}, {"supervisor", supervisorCase},
	}
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	l := &lab{ctx: ctx}
	flag.IntVar(&l.runs, "runs", 7, "timed runs of each contender; the shorter ones run a multiple of this")
	flag.IntVar(&l.files, "files", 5000, "files in the release")
	flag.IntVar(&l.megabytes, "megabytes", 200, "size of the release")
	flag.Parse()
	if l.runs < 1 || l.files < 1 || l.megabytes < 1 {
		return fmt.Errorf("-runs, -files and -megabytes must be at least 1")
	}
	chosen, err := choose(flag.Args())
	if err != nil {
		return err
	}
	defer l.close()
	if err := l.open(); err != nil {
		return err
	}
	fmt.Printf("%d files, %d MB; %d cores, %s; medians of interleaved runs, with a warm page cache.\n\n",
		l.files, l.megabytes, runtime.NumCPU(), runtime.Version())
	fmt.Print(tableHead)
	for _, b := range chosen {
		rows, err := b.run(l)
		if err != nil {
			return fmt.Errorf("%s: %w", b.name, err)
		}
		for _, r := range rows {
			fmt.Println(r)
		}
	}
	return nil
}

func choose(names []string) ([]benchmark, error) {
	var known []string
	for _, b := range benchmarks() {
		known = append(known, b.name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("there is no case %q; choose from %s", name, strings.Join(known, ", "))
		}
	}
	return slices.DeleteFunc(benchmarks(), func(b benchmark) bool {
		return len(names) > 0 && !slices.Contains(names, b.name)
	}), nil
}
