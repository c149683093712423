package decode

import "os"

// RunOf returns the Info.Run of a regular file, without reading it as video.
func RunOf(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", plain(err, errNotVideo)
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
		return "", plain(err, errNotVideo)
	case info.Size() == 0:
		return "", errEmpty
	}
	return hashRun(file, info.Size())
}
