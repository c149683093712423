package grounding

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Folder holds a file of features for each video.
type Folder struct {
	Dir string
	// Rate is the vectors a second in files that have no times, or 0 to spread them over their video.
	Rate float64

	// whole lists the files by the keys of their names, with and without their folders. tagged
	// does so by what comes before a "__", as in 00607__ViT-B_32__fps_1.npz.
	whole, tagged map[string][]string
}

// OpenFolder lists the .npz and .npy files in a folder, and in those under it.
func OpenFolder(dir string, rate float64) (*Folder, error) {
	f := &Folder{dir, rate, map[string][]string{}, map[string][]string{}}
	if _, err := os.ReadDir(dir); err != nil {
		return nil, err
	}
	err := fs.WalkDir(os.DirFS(dir), ".", func(file string, entry fs.DirEntry, err error) error {
		extension := strings.ToLower(path.Ext(file))
		if err != nil || entry.IsDir() || extension != ".npz" && extension != ".npy" {
			return err
		}
		for _, name := range slices.Compact([]string{key(stem(file)), key(stem(entry.Name()))}) {
			f.whole[name] = append(f.whole[name], file)
			for i := range name {
				if strings.HasPrefix(name[i:], "__") {
					f.tagged[key(name[:i])] = append(f.tagged[key(name[:i])], file)
				}
			}
		}
		return nil
	})
	if err == nil && len(f.whole) == 0 {
		err = fmt.Errorf("%s has no .npz or .npy files", dir)
	}
	return f, err
}

func stem(file string) string { return strings.TrimSuffix(file, path.Ext(file)) }

// find returns the path of a video's file, or "" if there is none.
func (f *Folder) find(video string) (string, error) {
	files := f.whole[key(video)]
	if files == nil {
		files = f.tagged[key(video)]
	}
	if exact := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return stem(file) != video }); len(exact) == 1 {
		files = exact
	}
	switch len(files) {
	case 0:
		return "", nil
	case 1:
		return filepath.Join(f.Dir, files[0]), nil
	}
	return "", fmt.Errorf("%s has both %s and %s for the video %q; name a folder with one file for each video", f.Dir, files[0], files[1], video)
}
