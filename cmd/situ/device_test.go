package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/internal/testenv"
)

// Both programs run on the simulated card, which make builds.
func TestChoiceOfDevice(t *testing.T) {
	dir := t.TempDir()
	build := func(name, tags string) {
		output, err := exec.CommandContext(t.Context(), "go", "build", "-tags", tags, "-o", filepath.Join(dir, name), ".").CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	clip := filepath.Join(dir, "clip.mp4")
	testenv.FFmpeg(t, "-i", testenv.Sample(t), "-t", "0.2", clip)
	// expect checks that auto still gives a record, and that cuda stops.
	expect := func(setting, level, cause string) {
		for device, said := range map[string]string{"auto": level + "\tusing the CPU", "cuda": "situ: --device cuda: "} {
			var stderr strings.Builder
			cmd := exec.CommandContext(t.Context(), filepath.Join(dir, "situ"), "run", "--device", device, "--data", t.TempDir(), clip)
			cmd.Env = append(os.Environ(), setting, "LD_LIBRARY_PATH="+testenv.Root(t, ".toolchain", "simulator"),
				"SIMULATED_GRAPHS=2", "SIMULATED_CLIPS="+testenv.Root(t, "features", "gpu", "clips", "*.mp4"))
			cmd.Stderr = &stderr
			records, err := cmd.Output()
			assert.Equal(t, device == "auto", err == nil, "%s: %s", setting, &stderr)
			assert.Equal(t, device == "auto", len(records) > 0, setting)
			assert.Contains(t, stderr.String(), cause, setting)
			if device == "auto" || !strings.HasSuffix(setting, "crash") {
				assert.Contains(t, stderr.String(), said, setting)
			}
		}
	}
	build("situ", "")
	expect("SIMULATED_CARDS=0", "INFO", "no NVIDIA card")
	expect("SIMULATED_CARDS=1", "WARN", "make build CUDA=1")
	build("situ-cuda", "cuda")
	expect("SIMULATED_FAULT=wrong", "WARN", "differs from software's")
	expect("SIMULATED_FAULT=crash", "WARN", "cuModuleLoadData")
}
