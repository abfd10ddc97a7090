//go:build !unix

package admin

import (
	"io/fs"
	"os"
)

func mayWrite(string) bool { return true }

func keepOwner(*os.File, fs.FileInfo) {}
