//go:build unix

package main

import "os"

func takesEscapes(*os.File) bool { return true }
