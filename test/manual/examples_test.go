package manual

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/cli"
	"moorage.dev/moorage/internal/document"
	"moorage.dev/moorage/internal/validate"
)

var (
	wholeManifest = regexp.MustCompile(`(?m)^apiVersion: `)
	// invocation ends at a comment, a pipe, a redirection or the next command.
	invocation  = regexp.MustCompile("(?m)(?:^|^\\$ |`|[;|&(] ?|sudo |time |-u moorage )(?:bin/)?moorage ([a-z-][^\n#|<>;&`)]*)")
	commandName = regexp.MustCompile(`^[a-z][a-z-]*$`)
	subcommand  = regexp.MustCompile(`(?m)^  ([a-z-]+) {1,}[A-Z]`)
)

func TestManifestsAreValid(t *testing.T) {
	checked := 0
	for name, text := range pages(t) {
		for _, block := range fenced.FindAllStringSubmatch(text, -1) {
			if block[1] != "yaml" || !wholeManifest.MatchString(block[2]) {
				continue
			}
			documents, err := document.Parse(name, strings.NewReader(block[2]))
			require.NoError(t, err)
			results, err := validate.Check(t.Context(), documents, "")
			require.NoError(t, err)
			for _, result := range results {
				assert.Empty(t, result.Errors, "%s has:\n%s", name, block[2])
				checked++
			}
		}
	}
	assert.NotZero(t, checked)
}

func help(t *testing.T, args ...string) string {
	var output strings.Builder
	code := cli.Run(t.Context(), slices.Concat(args, []string{"--help"}), strings.NewReader(""), &output, &output)
	require.Zero(t, code, output.String())
	return output.String()
}

func subcommands(helpText string) (names []string) {
	_, list, _ := strings.Cut(helpText, "Available Commands:\n")
	list, _, _ = strings.Cut(list, "\n\n")
	for _, match := range subcommand.FindAllStringSubmatch(list, -1) {
		names = append(names, match[1])
	}
	return names
}

// unknownIn names what a command line has and the program lacks. Values are not judged, since pages use placeholders.
func unknownIn(t *testing.T, line string) (unknown []string) {
	var path []string
	text := help(t)
	words := strings.Fields(line)
	for i, word := range words {
		if len(subcommands(text)) > 0 && commandName.MatchString(word) && (i == 0 || words[i-1][0] != '-') {
			path = append(path, word)
			if text = help(t, path...); !strings.Contains(text, "\n  moorage "+strings.Join(path, " ")) {
				return []string{word}
			}
		}
	}
	for _, word := range words {
		flag, _, _ := strings.Cut(strings.Trim(word, "[]"), "=")
		if len(flag) > 1 && flag[0] == '-' && !regexp.MustCompile(` `+regexp.QuoteMeta(flag)+`[ ,]`).MatchString(text) {
			unknown = append(unknown, flag)
		}
	}
	return unknown
}

func TestCommandsAndFlagsExist(t *testing.T) {
	require.Equal(t, []string{"--wiat"}, unknownIn(t, "apply -f x --wiat"))
	require.Equal(t, []string{"aply"}, unknownIn(t, "--state DIR aply"))
	require.Equal(t, []string{"drian"}, unknownIn(t, "host drian pve1"))
	checked := 0
	for name, text := range pages(t) {
		code := inlineCode.FindAllString(prose(text), -1)
		for _, block := range fenced.FindAllStringSubmatch(text, -1) {
			if block[1] == "sh" || block[1] == "console" {
				code = append(code, strings.ReplaceAll(block[2], "\\\n", ""))
			}
		}
		for _, match := range invocation.FindAllStringSubmatch(strings.Join(code, "\n"), -1) {
			assert.Empty(t, unknownIn(t, match[1]), "%s has: moorage %s", name, match[1])
			checked++
		}
	}
	assert.NotZero(t, checked)
}

func TestEveryCommandIsListed(t *testing.T) {
	text := help(t)
	listing := pages(t)["docs/commands.md"]
	require.NotEmpty(t, subcommands(text))
	for _, name := range slices.DeleteFunc(subcommands(text), func(name string) bool { return name == "help" }) {
		assert.True(t, strings.Contains(listing, "`"+name), "docs/commands.md lacks %s", name)
	}
}
