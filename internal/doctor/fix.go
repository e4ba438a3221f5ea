package doctor

import (
	"fmt"
	"regexp"

	"moorage.dev/moorage/internal/site"
)

func note(format string, args ...any) Step { return Step{Note: fmt.Sprintf(format, args...)} }

func onProxmox(words ...string) Step { return Step{Place: OnProxmox, Command: command(words)} }

func here(words ...string) Step { return Step{Place: Here, Command: command(words)} }

func commandsOf(steps []site.Step) (fix []Step) {
	for _, step := range steps {
		fix = append(fix, Step{Place: OnProxmox, Command: step.Command})
	}
	return fix
}

// A value that only the operator can choose is a shell variable, which stops the command while it is not set. Its
// marks hold a character that no name can, so nothing that a user wrote passes for one.
func textVariable(name string) string { return "\x00" + name + "\x00" }

func numberVariable(name string) string { return "\x00#" + name + "\x00" }

var (
	wholeWord       = regexp.MustCompile(` ''("\$\{\w+:\?\}")''`)
	variablePattern = regexp.MustCompile(`"\\u0000#([A-Z_]+)\\u0000"|\\u0000([A-Z_]+)\\u0000|\x00([A-Z_]+)\x00`)
)

func command(words []string) string {
	line := variablePattern.ReplaceAllString(site.Command(words...), `'"$${$1$2$3:?}"'`)
	return wholeWord.ReplaceAllString(line, " $1")
}

func (e *exam) kubectl(args ...string) Step {
	return here(append([]string{"kubectl", "--kubeconfig", e.Kubeconfig}, args...)...)
}

// deletion cannot be undone, so it does not run with the rest of a pasted report.
func (e *exam) deletion(o object) []Step {
	return []Step{
		note("Keep a copy of its spec. Then set DELETE to %s.", o.name),
		{Place: Here, Command: here("test", textVariable("DELETE"), "=", o.name).Command + " && " + e.kubectl("delete", o.resource()).Command},
	}
}

// create prints the manifest on the command's own line.
func (e *exam) create(manifest any) Step {
	return Step{Place: Here, Command: command([]string{"printf", "%s", asJSON(manifest)}) + " | " + e.kubectl("apply", "--server-side", "--force-conflicts", "-f", "-").Command}
}
