package acceptance

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/document"
	"moorage.dev/moorage/internal/kubebin"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/test/rig"
)

// example is one command line of a page, or one block in another language.
type example struct {
	page, heading, language, text string
	// output is what a console block shows after the command.
	output string
}

var (
	headingOrBlock = regexp.MustCompile("(?ms)^(#+ [^\n]+)$|^ *```(\\w*)\n(.*?)^ *```$")
	prompt         = regexp.MustCompile(`(?m)^\$ `)
)

// examplesOf leaves out blocks without a language, which are drawings.
func examplesOf(page, text string) (all []example) {
	var heading string
	for _, match := range headingOrBlock.FindAllStringSubmatch(text, -1) {
		heading = cmp.Or(match[1], heading)
		language, block := match[2], match[3]
		switch language {
		case "":
		case "sh":
			for line := range strings.Lines(strings.ReplaceAll(block, "\\\n", "")) {
				if line = strings.TrimSpace(line); line != "" {
					all = append(all, example{page, heading, "sh", line, ""})
				}
			}
		case "console":
			for _, exchange := range prompt.Split(block, -1)[1:] {
				line, output, _ := strings.Cut(exchange, "\n")
				all = append(all, example{page, heading, "sh", line, output})
			}
		default:
			all = append(all, example{page, heading, language, block, ""})
		}
	}
	return all
}

// manualsExamples are in the order in which they run.
func manualsExamples(t *testing.T) (all []example) {
	files, err := filepath.Glob("../../docs/*.md")
	require.NoError(t, err)
	pages := slices.Clone(firstPages)
	for _, file := range files {
		if page := strings.TrimSuffix(filepath.Base(file), ".md"); !slices.Contains(slices.Concat(firstPages, lastPages), page) {
			pages = append(pages, page)
		}
	}
	for _, page := range append(pages, lastPages...) {
		all = append(all, examplesOf(page, read(t, "docs/"+page+".md"))...)
	}
	return all
}

// place picks the examples of a page that are under a heading, or have a text. An empty field picks all.
type place struct{ page, part string }

func (p place) has(e example) bool {
	return (p.page == "" || p.page == e.page) && (p.part == e.heading || strings.Contains(e.text, p.part))
}

func (e example) isRun() bool {
	for p := range notRun {
		if p.has(e) {
			return false
		}
	}
	return true
}

var (
	quotedOrComment = regexp.MustCompile(`'[^']*'|"[^"]*"| #.*`)
	program         = regexp.MustCompile("(?:^|[|;&(`]+) *([^ |;&(`]+)")
	hostName        = regexp.MustCompile(`(?:://|(?:--url[ =]|endpoints: \["?)(?:\w+://)?|controlPlaneAddress: |--control-plane-address[ =])([\w.-]+)|([\w-]+\.example\.\w+)`)
	kubernetes      = regexp.MustCompile(`version: "?(v1\.[3-9]\d)`)
)

// strays names what would take an example beyond the test's own servers and files.
func strays(language, text string) (found []string) {
	if language == "sh" {
		for _, match := range program.FindAllStringSubmatch(quotedOrComment.ReplaceAllString(text, ""), -1) {
			if !slices.Contains([]string{"moorage", "kubectl", "jq"}, match[1]) {
				found = append(found, match[1])
			}
		}
	} else if language != "yaml" {
		found = append(found, language)
	}
	for _, match := range hostName.FindAllStringSubmatch(text, -1) {
		if host := match[1] + match[2]; !strings.HasPrefix(host, "127.") {
			found = append(found, host)
		}
	}
	// Another release would be downloaded.
	for _, match := range kubernetes.FindAllStringSubmatch(text, -1) {
		if match[1] != kubebin.DefaultVersion {
			found = append(found, match[1])
		}
	}
	return found
}

func TestAStrayExampleIsNoticed(t *testing.T) {
	page := "```sh\nmoorage backup - | \\\n  ssh vault 'a; b'   # c; d\n```\n```console\n$ moorage doctor --url pve1\nfine\n```\n```\ndrawing\n```\n" +
		"```yaml\nurl: https://images.test/a\nhost: api.example.net\nversion: v1.99\nendpoints: [\"https://127.0.0.1:1\"]\n```\n```hcl\n```\n"
	var found []string
	for _, e := range examplesOf("page", page) {
		found = append(found, strays(e.language, e.text)...)
	}
	assert.Equal(t, []string{"ssh", "pve1", "images.test", "api.example.net", "v1.99", "hcl"}, found)
}

// runnable returns the examples that are run, with stand-ins for what they name outside.
func runnable(t *testing.T, s servers) (all []example) {
	for _, e := range manualsExamples(t) {
		if e.isRun() {
			e.text = s.standIns().Replace(e.text)
			require.Empty(t, strays(e.language, e.text), "docs/%s.md has this; give it a stand-in, or list it in notRun:\n%s", e.page, e.text)
			all = append(all, e)
		}
	}
	return all
}

func TestEveryExampleIsRunOrListed(t *testing.T) {
	const url = "http://127.0.0.1:1"
	all, run := manualsExamples(t), runnable(t, servers{proxmox: "127.0.0.1:1", factory: url, charts: url, controlPlane: "127.0.0.1"})
	for p := range notRun {
		assert.True(t, slices.ContainsFunc(all, p.has), "notRun has %q, and the manual does not", p)
	}
	for _, c := range cases {
		assert.True(t, slices.ContainsFunc(run, c.has), "cases has %q, which is no example that is run", c.place)
	}
	t.Logf("%d of %d examples are run", len(run), len(all))
}

// reader follows the manual on a site that the README's `moorage setup` has connected.
type reader struct {
	*rig.Shell
	site *rig.Site
}

// follow stops at a failure, since the examples build on each other.
func (r reader) follow(examples []example) {
	for _, e := range examples {
		name := fmt.Sprintf("%s %.70s", e.page, strings.Join(strings.Fields(e.text), " "))
		passed := r.T.Run(strings.ReplaceAll(name, "/", " "), func(t *testing.T) {
			sh := *r.Shell
			sh.T = t
			reader{&sh, r.site}.try(e)
		})
		if !passed {
			return
		}
	}
}

func (r reader) try(e example) {
	var c exampleCase
	if i := slices.IndexFunc(cases, func(c exampleCase) bool { return c.has(e) }); i >= 0 {
		c = cases[i]
	}
	if c.before != nil {
		c.before(r)
	}
	switch {
	case c.servesWith != "":
		r.Start(e.text).Says(c.servesWith).Stop()
	case e.language == "sh":
		r.command(e)
	case strings.HasPrefix(e.text, "apiVersion: "):
		r.apply(e)
	default:
		r.merge(e)
	}
	if c.after != nil {
		c.after(r)
	}
}

func (r reader) command(e example) {
	_, err := r.Try(site.Command("bash", "-o", "pipefail", "-ec", e.text))
	if strings.HasPrefix(e.output, "error: ") {
		require.ErrorContains(r.T, err, e.output)
	} else {
		require.NoError(r.T, err)
	}
}

// apply saves a manifest under its first object's name, for the commands that follow it.
func (r reader) apply(e example) {
	documents, err := document.Parse("docs/"+e.page+".md", strings.NewReader(e.text))
	require.NoError(r.T, err)
	first := documents[0].Object
	file := first.GetName() + ".yaml"
	r.Write(file, e.text)
	if group := first.GroupVersionKind().Group; group == "moorage.dev" || group == "apps.cozystack.io" {
		r.Run("moorage apply -n acme --wait --timeout 4m -f " + file)
	} else {
		r.Run(inShop + "apply -f " + file)
	}
}

// merge adds a fragment to the manual's object of its kind.
func (r reader) merge(e example) {
	line, _, _ := strings.Cut(e.text, "\n")
	object, known := fragmentsOf[line]
	require.True(r.T, known, "docs/%s.md has a block that starts with neither apiVersion nor a kind in fragmentsOf:\n%s", e.page, e.text)
	r.Write("fragment.yaml", e.text)
	r.Run(fmt.Sprintf("kubectl -n acme patch %s --type merge --patch-file fragment.yaml --warnings-as-errors; "+
		"kubectl -n acme wait %[1]s --for condition=Ready --timeout 4m", object))
}
