package packaging_test

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/internal/testenv"
	"situ/sinks"
)

// stranger is a user with no name and no home.
const stranger = 54321

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	require.NoError(t, err, "%s: %s", cmd, &stderr)
	return string(stdout)
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	return output(t, exec.CommandContext(t.Context(), program, args...))
}

// bare runs a program with an empty environment, and not as root.
func bare(t *testing.T, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Env, cmd.Dir = []string{}, "/"
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: stranger, Gid: stranger}}
	}
	return output(t, cmd)
}

// files lists all under dir but its folders.
func files(t *testing.T, dir string) (names []string) {
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	}))
	return names
}

func TestPackages(t *testing.T) {
	dir, err := os.MkdirTemp("", "situ packages") // Another user must reach it.
	require.NoError(t, err)
	defer os.RemoveAll(dir)
	require.NoError(t, os.Chmod(dir, 0o755))
	staged, out := filepath.Join(dir, "staged"), filepath.Join(dir, "out")
	t.Setenv("GZIP_LEVEL", "1")
	run(t, "./stage", staged, "v1.2.3-4-gabc", "situ")
	run(t, "./pack", staged, "v1.2.3-4-gabc", "situ", out)
	const version = "1.2.3+4+gabc"

	t.Run("nothing names this machine", func(t *testing.T) {
		toolchain, err := filepath.EvalSymlinks(testenv.Root(t, ".toolchain"))
		require.NoError(t, err)
		for _, name := range files(t, staged) {
			content, err := os.ReadFile(filepath.Join(staged, name))
			require.NoError(t, err)
			for _, path := range []string{testenv.Root(t) + "/.toolchain", toolchain, "_placehold_placehold"} {
				assert.False(t, bytes.Contains(content, []byte(path)), "%s names %s", name, path)
			}
		}
		openSSL, err := os.ReadFile(filepath.Join(staged, "lib/situ/libcrypto.so.3"))
		require.NoError(t, err)
		assert.True(t, bytes.Contains(openSSL, []byte("\x00/etc/ssl/certs\x00")), "OpenSSL must trust the system's authorities")
	})

	t.Run("the tarball does the main job with models that were moved", func(t *testing.T) {
		run(t, "tar", "-xf", filepath.Join(out, "situ-"+version+"-linux-x86_64.tar.gz"), "-C", dir)
		root, situ, models := filepath.Join(dir, "situ-"+version), filepath.Join(dir, "link"), filepath.Join(dir, "moved")
		require.NoError(t, os.Symlink(filepath.Join(root, "bin", "situ"), situ))
		assert.Equal(t, files(t, staged), files(t, root))
		loaded := run(t, "ldd", filepath.Join(root, "lib/situ/situ"))
		for line := range strings.Lines(loaded) {
			assert.Regexp(t, regexp.QuoteMeta(root)+`|^\s(linux-vdso|\S*ld-linux-x86-64|lib(c|m|dl|rt|pthread|resolv))\.so`, line)
		}

		run(t, situ, "models", "fetch", "--models", filepath.Join(dir, "fetched"))
		require.NoError(t, os.Rename(filepath.Join(dir, "fetched"), models))
		clip, data := filepath.Join(dir, "clip.mp4"), filepath.Join(dir, "data")
		testenv.FFmpeg(t, "-i", testenv.Sample(t), "-ss", "4", "-t", "2", clip)
		run(t, "install", "-d", "-m", "777", data)
		run(t, "chmod", "-R", "a+rX", models, clip)
		record := bare(t, situ, "run", "--device", "cpu", "--models", models, "--data", filepath.Join(data, "store"), clip)
		testenv.Validate(t, sinks.EventsTopic, []byte(record))
		assert.Contains(t, record, `"class":"person"`)
	})

	t.Run("the deb has the same program", func(t *testing.T) {
		if _, err := exec.LookPath("dpkg-deb"); err != nil {
			t.Skip("needs dpkg-deb")
		}
		deb, root := filepath.Join(out, "situ_"+version+"_amd64.deb"), filepath.Join(dir, "deb")
		run(t, "dpkg-deb", "--raw-extract", deb, root)
		run(t, "diff", "-r", filepath.Join(staged, "lib/situ"), filepath.Join(root, "usr/lib/situ"))
		assert.Contains(t, bare(t, filepath.Join(root, "usr/bin/situ"), "--version"), "v1.2.3-4-gabc")
		assert.Equal(t, "/etc/situ/situ.yaml\n", run(t, "cat", filepath.Join(root, "DEBIAN/conffiles")))
		assert.Contains(t, run(t, "cat", filepath.Join(root, "usr/lib/systemd/system/situ.service")), `ExecStart="/usr/bin/situ" run`)
		assert.Subset(t, files(t, filepath.Join(root, "usr/share")), []string{
			"man/man1/situ-models-fetch.1.gz", "bash-completion/completions/situ", "zsh/vendor-completions/_situ",
			"fish/vendor_completions.d/situ.fish", "doc/situ/copyright", "doc/situ/licences/ffmpeg/COPYING.LGPLv3",
		})
	})

	t.Run("uninstalling removes only what was installed", func(t *testing.T) {
		root := filepath.Join(dir, "destination")
		t.Setenv("DESTDIR", root)
		run(t, "install", "-D", "/dev/null", filepath.Join(root, "opt/100% new/lib/situ/mine"))
		old := filepath.Join(staged, "lib/situ/only-in-the-old-version")
		require.NoError(t, os.WriteFile(old, nil, 0o600))
		run(t, "./install", "/opt/100% new", staged)
		require.NoError(t, os.Remove(old))
		run(t, "./install", "/opt/100% new/", staged)
		require.NoError(t, os.RemoveAll(staged))

		prefix := filepath.Join(root, "opt/100% new")
		assert.Contains(t, bare(t, filepath.Join(prefix, "bin/situ"), "--version"), "v1.2.3-4-gabc")
		assert.Contains(t, run(t, "cat", filepath.Join(prefix, "lib/systemd/system/situ.service")), `ExecStart="/opt/100%% new/bin/situ" run`)
		run(t, "./install", "/opt/100% new")
		assert.Equal(t, []string{"lib/situ/mine"}, files(t, prefix))
	})
}
