package main

import (
	"cmp"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/config"
	"situ/events/verbs"
	"situ/internal/testenv"
	"situ/internal/testenv/manual"
	"situ/sinks"
)

// checkCommand parses one of situ's command lines. One that is only mentioned may lack values and arguments.
func checkCommand(args []string, whole bool) error {
	root := rootCommand(&app{})
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	cmd, rest, err := root.Find(args)
	if err != nil {
		return err
	}
	if cmd.InitDefaultHelpFlag(); whole {
		if err := cmd.ParseFlags(rest); err != nil || cmd.Flags().Changed("help") {
			return err
		}
		return cmp.Or(cmd.ValidateArgs(cmd.Flags().Args()), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
	}
	if len(rest) > 0 && cmd.HasSubCommands() && regexp.MustCompile(`^[a-z]+$`).MatchString(rest[0]) {
		return fmt.Errorf("%s has no command %s", cmd.CommandPath(), rest[0])
	}
	for _, flag := range regexp.MustCompile(`--([a-z][\w-]*)`).FindAllStringSubmatch(strings.Join(rest, " "), -1) {
		if cmd.Flag(flag[1]) == nil {
			return fmt.Errorf("%s has no flag %s", cmd.CommandPath(), flag[0])
		}
	}
	return nil
}

func TestFaultyCommandsInAManualAreFound(t *testing.T) {
	for line, whole := range map[string]bool{
		"situ walk": false, "situ train walk": false, "situ run [--jsno]": false, "cat a | bin/situ run --jsno -": true,
		"sudo -u situ A=b \\\n  situ run --flush-timeout soon # comment": true, "situ models fetch && situ models now": true, "situ relate": true,
	} {
		faulty := func(args []string) bool { return checkCommand(args, whole) != nil }
		assert.True(t, slices.ContainsFunc(manual.Calls(line, "situ"), faulty), line)
	}
}

func TestTheManualsCommandsParse(t *testing.T) {
	makefile, count := string(contents(t, testenv.Root(t, "Makefile"))), 0
	synopsis := regexp.MustCompile(`^(\[.*|FLAGS|\.\.\.)$`)
	check := func(where, text string, whole bool) {
		for _, args := range manual.Calls(text, "situ") {
			count++
			assert.NoError(t, checkCommand(args, whole && !slices.ContainsFunc(args, synopsis.MatchString)), "%s: situ %q", where, args)
		}
		for _, args := range manual.Calls(text, "make") {
			if len(args) > 0 && regexp.MustCompile(`^[a-z-]+$`).MatchString(args[0]) {
				assert.True(t, regexp.MustCompile(`(?m)^`+args[0]+`:`).MatchString(makefile), "%s: there is no make %s", where, args[0])
			}
		}
	}
	for _, page := range manual.Pages(t) {
		for _, code := range page.Code {
			if slices.Contains([]string{"", "sh", "bash", "console"}, code.Language) {
				check(page.Name, code.Text, !code.Inline)
			}
		}
	}
	var examples func(*cobra.Command)
	examples = func(cmd *cobra.Command) {
		check(cmd.CommandPath()+" --help", cmd.Example, true)
		for _, each := range cmd.Commands() {
			examples(each)
		}
	}
	examples(rootCommand(&app{}))
	assert.Greater(t, count, 50)
}

func TestTheManualsLinksResolve(t *testing.T) {
	pages := manual.Pages(t)
	for _, page := range pages {
		for _, link := range page.Links {
			if strings.Contains(link, "://") {
				continue
			}
			name, anchor, _ := strings.Cut(link, "#")
			name = filepath.Join(filepath.Dir(page.Name), cmp.Or(name, filepath.Base(page.Name)))
			_, err := os.Stat(testenv.Root(t, name))
			if assert.NoError(t, err, "%s: %s", page.Name, link) && anchor != "" {
				found := func(p manual.Page) bool { return p.Name == name && slices.Contains(p.Anchors, anchor) }
				assert.True(t, slices.ContainsFunc(pages, found), "%s: %s has no such heading", page.Name, link)
			}
		}
	}
}

// A block is a vocabulary if it has a map or list of verbs. One that starts with a comment that names Prometheus is not situ's.
func TestTheManualsYAMLLoads(t *testing.T) {
	vocabulary, foreign := regexp.MustCompile(`(?m)^verbs:\s*(#.*)?$`), regexp.MustCompile(`(?i)^#.*prometheus`)
	count := 0
	for _, page := range manual.Pages(t) {
		for _, code := range page.Code {
			if code.Language != "yaml" && code.Language != "yml" || foreign.MatchString(code.Text) {
				continue
			}
			count++
			file := write(t, "example.yaml", []byte(code.Text))
			if vocabulary.MatchString(code.Text) {
				_, err := verbs.Load(file)
				assert.NoError(t, err, page.Name)
				continue
			}
			provideSecrets(t, file)
			c, err := config.Load(file)
			if assert.NoError(t, err, page.Name) {
				assert.NoError(t, c.Validate(), page.Name)
			}
		}
	}
	assert.Greater(t, count, 5)
}

// provideSecrets makes what a configuration refers to. A file outside its folder is named inside it instead.
func provideSecrets(t *testing.T, file string) {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	identity := slices.Concat(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))

	dir := filepath.Dir(file)
	t.Setenv("CREDENTIALS_DIRECTORY", dir)
	reference := regexp.MustCompile(`(\w+): (?:\{(?:env|file|credential): ([^}]+)\}|([\w/.-]+\.pem))`)
	text := reference.ReplaceAllStringFunc(string(contents(t, file)), func(match string) string {
		parts := reference.FindStringSubmatch(match)
		name, secret := parts[2]+parts[3], strings.Repeat(password, 3)
		switch parts[1] {
		case "ca", "cert", "key":
			secret = string(identity)
		case "uri", "url":
			secret = "https://host.example/" + password
		}
		if strings.Contains(match, "{env: ") {
			t.Setenv(name, secret)
		}
		require.NoError(t, os.WriteFile(filepath.Join(dir, filepath.Base(name)), []byte(secret), 0o600))
		return strings.Replace(match, name, filepath.Base(name), 1)
	})
	require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
}

// Each line that runs situ on a file is given to a shell, in a folder that looks like a checkout that has been built.
func TestTheREADMEsExamplesRun(t *testing.T) {
	self, err := os.Executable()
	require.NoError(t, err)
	dir, video := t.TempDir(), slides(t, "a.mp4", "-t 2")
	link := func(name, target string) {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		_ = os.Symlink(target, filepath.Join(dir, name)) // Several lines may name it.
	}
	link("bin/situ", self)
	link("Makefile", testenv.Root(t, "Makefile"))
	link(".toolchain/bikes.mp4", video)
	const shell = `PATH=$PWD/bin:$PATH; make() { command make -o build -o .toolchain/bikes.mp4 "$@"; }; `
	onAFile, ran := regexp.MustCompile(`^(?:\$ )?(make run(?: SRC=(\w+\.mp4))?|(?:bin/)?situ run (\w+\.mp4))\s*(#.*)?$`), 0
	for _, code := range manual.Pages(t)[0].Code {
		for line := range strings.SplitSeq(code.Text, "\n") {
			parts := onAFile.FindStringSubmatch(line)
			if parts == nil || code.Inline {
				continue
			}
			ran++
			link(cmp.Or(parts[2], parts[3], "unused"), video)
			cmd := exec.CommandContext(t.Context(), "bash", "-c", shell+parts[1])
			cmd.Dir, cmd.Stderr = dir, t.Output()
			cmd.Env = append(os.Environ(), programVariable+"=1", "XDG_DATA_HOME="+t.TempDir(), "MAKEFLAGS=", "MAKELEVEL=0")
			record, err := cmd.Output()
			require.NoError(t, err, line)
			testenv.Validate(t, sinks.EventsTopic, record)
		}
	}
	assert.Positive(t, ran)
}
