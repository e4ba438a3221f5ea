package document

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"
)

const (
	header = "apiVersion: v1\nkind: Thing\n"
	clean  = header + "metadata:\n  name: café\nspec:\n  count: 3\n  script: |\n    a\n    \t# b\n"
	asText = `{"apiVersion":"v1","kind":"Thing","metadata":{"name":"café"},"spec":{"count":3,"script":"a\n\t# b\n"}}`
)

func inUTF16(order binary.AppendByteOrder, text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func parseOne(t *testing.T, text string) Document {
	t.Helper()
	documents, err := Parse("f", strings.NewReader(text))
	require.NoError(t, err)
	require.Len(t, documents, 1)
	return documents[0]
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	for name, text := range map[string]string{
		"clean":           clean,
		"CRLF":            crlf,
		"CR":              strings.ReplaceAll(clean, "\n", "\r"),
		"BOM":             "\ufeff" + clean,
		"BOM after cat":   "\ufeff# one\n---\n\ufeff" + clean,
		"UTF-16LE":        inUTF16(binary.LittleEndian, crlf),
		"UTF-16BE":        inUTF16(binary.BigEndian, clean),
		"empty documents": "# top\n---\n---\n# nothing\n--- # here\n" + clean + "...\n---\nnull\n---\n",
		"idle tabs":       "\t\n\t# note\n" + clean,
		"JSON":            asText,
		"JSON with tabs":  "\ufeff" + strings.ReplaceAll(asText, ",", ",\r\n\t"),
		"JSON escapes":    strings.Replace(asText, "é", `\u00e9`, 1),
		"flow YAML":       strings.Replace(asText, `"kind":`, "kind: ", 1) + " # comment",
		"List":            `{"apiVersion":"v1","kind":"List","items":[` + asText + `]}`,
		"empty List":      "apiVersion: v1\nkind: List\nitems:\n---\n" + clean,
	} {
		t.Run(name, func(t *testing.T) {
			got, err := json.Marshal(parseOne(t, text).Object.Object)
			require.NoError(t, err)
			assert.JSONEq(t, asText, string(got))
		})
	}
}

func TestValuesReadAsKubectlReadsThem(t *testing.T) {
	text := header + `spec:
  words: [yes, "yes", Off, n, true, ~, null, "", 2026-01-02, 1.2.3, 10:30, !!str 12, 8Gi, <<]
  numbers: [1, -1, 007, 08, 0x1f, 0o17, 1_000, 1.5, 3.0, 1e3, 18446744073709551615]
  defaultMode: 0644
  1: numeric key
  base: &base {a: 1, b: 2}
  merged: {<<: [*base, {a: 9, c: 3}], b: 5}
`
	var want map[string]any
	require.NoError(t, kubeyaml.Unmarshal([]byte(text), &want))
	assert.Equal(t, want, parseOne(t, text).Object.Object)
}

func TestJSONThatYAMLRefuses(t *testing.T) {
	documents, err := Parse("f", strings.NewReader(asText+"\n"+`{"apiVersion":"a\/v1","kind":"\ud83d\ude00","b":[true,null,"no"]}`))
	require.NoError(t, err)
	require.Len(t, documents, 2)
	assert.Equal(t, map[string]any{"apiVersion": "a/v1", "kind": "😀", "b": []any{true, nil, "no"}}, documents[1].Object.Object)
	assert.Equal(t, "f:2", documents[1].Position(""))
}

func aliasBomb() string {
	text := header + "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 30; i++ {
		text += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	return text
}

func TestRefusals(t *testing.T) {
	for _, tc := range []struct{ file, text, want string }{
		{"f", header + "spec:\n  a: 1\n  a: 2\n", `f:5: duplicate key "a", first on line 4`},
		{"f", clean + clean, `f:10: duplicate key "apiVersion", first on line 1; put a line of ---`},
		{"f", "{\n\"a\": 1,\n\"a\": 2}", `f:3: duplicate key "a", first on line 2`},
		{"f", header + "spec:\n\ta: 1\n", "f:4: this line is indented with a tab"},
		{"f", header + "spec:\n  a: 1\n\tb: 2\n", "f:5: this line is indented with a tab"},
		{"f", clean + "---\n" + header + "spec:\n  a: |\n    x\n    y\n\tz\n", "f:17: this line is indented with a tab"},
		{"f", header + "spec:\n\u00a0\u00a0a: 1\n", "f:4: this line is indented with U+00A0"},
		{"f", header + "a: b: c\n", "f:3: not valid YAML"},
		{"f", header + "a: {{ name }}\n", "f:3: a key must be text"},
		{"f", header + "a: !secret b\n", "f:3: a: YAML reads this as a tag"},
		{"f", header + "a: &bc 1 # *b\nc: *bc\nd: [*b]\n", "f:5: YAML reads * as an alias"},
		{"f", header + "a: !!int b\n", "f:3: a: the value does not fit"},
		{"f", header + "a: .inf\n", "f:3: a: a number must be finite"},
		{"f", header + "vlan: 042\n", "f:3: vlan: YAML reads a number with a leading zero as octal"},
		{"f", header + "<<: 1\n", "f:3: << takes a mapping"},
		{"f", header + "# caf\xe9\n", "f:3: this is not UTF-8"},
		{"f", header + "a: \x1b[0m\n", `f:3: this line holds the control character '\x1b'`},
		{"f", "kind: Thing\napiversion: v1\n", "f:2: apiversion: unknown field; did you mean apiVersion?"},
		{"f", "apiVersion: v1\nkind: [Thing]\n", "f:2: kind must be text"},
		{"f", "apiVersion: v1\nkind: List\nitmes: []\n", "f:1: this List has no items"},
		{"f", "just words", "f:1: this is not a Kubernetes object"},
		{"f", clean + "---\napiVersion: v1\n", "f:11: the object that starts here has no kind"},
		{"f", "apiVersion: a/b/c\nkind: Thing\n", "f:1: apiVersion \"a/b/c\" is not of the form"},
		{"f", "apiVersion: v1\nkind: List\nitems:\n- kind: Thing\n", "f:4: the object that starts here has no apiVersion"},
		{"f", "apiVersion: v1\nkind: List\nitems: 3\n", "f:1: the items of a List"},
		{"f.json", "{\n\"a\": 1,\n}", "f.json:3: not valid JSON: invalid character '}' looking for beginning of object key string; JSON allows no"},
		{"f.json", "// note\n{\n\"a\": 1}", "JSON allows no comment"},
		{"f", "```yaml\n" + clean + "```\n", "f:1: this is a Markdown fence"},
		{"f", "apiVersion:\u00a0v1\nkind: Thing\n", "f:1: this line has a no-break space"},
		{"f.json", "{\n\"a\": [1", "f.json:2: not valid JSON: unexpected EOF"},
		{"f.json", strings.Repeat(`{"a":`, 1000), "limit of 100 levels"},
		{"f", header + "a: &a [*a]\n", "limit of 100 levels"},
		{"f", aliasBomb(), "expand past the limit of 16 MiB"},
		{"f", header + "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("{*a : 1},", 20) + "]", "expand past the limit"},
		{"f", strings.Repeat(header+"---\n", maxObjects+1), "f:6001: too much input: the limit is 2000 objects"},
	} {
		t.Run(tc.want, func(t *testing.T) {
			documents, err := Parse(tc.file, strings.NewReader(tc.text))
			require.ErrorContains(t, err, tc.want)
			assert.Empty(t, documents)
		})
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestEndlessInputIsRefused(t *testing.T) {
	_, err := Read([]string{"-", "never-opened"}, endless{})
	require.EqualError(t, err, "stdin: too much input: the limit is 4 MiB in all; split it over several commands")
}

func TestReadFoldersAndKeepGoing(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.MkdirAll(filepath.Join("dir", "sub"), 0o700))
	for name, text := range map[string]string{
		"b.YML": clean, "a.json": asText, "bad.yaml": "x", "blank.yaml": "# nothing\n", "notes.txt": "x", "._a.yaml": "x", "sub/c.txt": clean,
	} {
		require.NoError(t, os.WriteFile(filepath.Join("dir", name), []byte(text), 0o600))
	}

	documents, err := Read([]string{"missing.yaml", "dir", "dir/sub", "-"}, strings.NewReader(clean))

	var files []string
	for _, d := range documents {
		files = append(files, d.File)
	}
	assert.Equal(t, []string{"dir/a.json", "dir/b.YML", "stdin"}, files)
	require.Error(t, err)
	assert.Regexp(t, "^missing.yaml: no such file.*\ndir/bad.yaml:1: .*\ndir/sub: this folder has no .*$", err.Error())

	_, err = Read([]string{"dir/blank.yaml"}, nil)
	require.ErrorContains(t, err, "the input holds no objects")
}

func TestDescribe(t *testing.T) {
	d := parseOne(t, "# top\n"+header+`metadata:
  name: a
  labels:
    example.com/x: y
spec:
  nets:
  - name: a
  - name: b
    vlan: 1
`)
	for field, line := range map[string]int{
		"": 2, "nothing": 2, "spec.nets[1].vlan": 12, "spec.nets[1].missing": 11, "spec.nets[7]": 9, "spec.netsx": 8,
		"metadata.labels.example.com/x": 7, "metadata.labels[example.com/x]": 7,
	} {
		assert.Equal(t, fmt.Sprintf("f:%d: Thing a", line), d.Describe(field), field)
	}
	assert.Equal(t, "Thing a", Document{Object: d.Object}.Describe("spec"))
}

func TestAMergedFieldIsFoundAtItsAnchor(t *testing.T) {
	d := parseOne(t, header+"a: &a\n  x: 1\n  z: 1\nb:\n  <<: [*a]\n  z: 2\n")
	assert.Equal(t, "f:4", d.Position("b.x"))
	assert.Equal(t, "f:8", d.Position("b.z"))
}

func TestNearest(t *testing.T) {
	valid := []string{"minReplicas", "maxReplicas", "mtu", "name", "namespace", "vlan"}
	for written, want := range map[string]string{
		"minReplica": "minReplicas", "min_replicas": "minReplicas", "MTU": "mtu", "nmae": "name", "vlanTag": "vlan",
		"namespaces": "namespace", "colour": "", "x": "", "": "", strings.Repeat("name", 1000): "",
	} {
		assert.Equal(t, want, Nearest(written, valid), written)
	}
}

// Whatever is read must survive the trip to an API server unchanged, and whatever is refused must have a place.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		clean, asText, inUTF16(binary.BigEndian, clean), header + "a: &a {b: [1, 2.5, no]}\nc: {<<: *a}\n",
		"apiVersion: v1\nkind: List\nitems:\n- " + asText,
	} {
		f.Add(seed, "spec.count[0]")
	}
	f.Fuzz(func(t *testing.T, text, field string) {
		documents, err := Parse("f", strings.NewReader(text))
		if err != nil {
			require.Regexp(t, `^f:[1-9]\d*: `, err.Error())
		}
		for _, d := range documents {
			require.Regexp(t, `^f:[1-9]\d*$`, d.Position(field))
			first, err := json.Marshal(d.Object.DeepCopy().Object)
			require.NoError(t, err)
			second, err := json.Marshal(parseOne(t, string(first)).Object.Object)
			require.NoError(t, err)
			require.JSONEq(t, string(first), string(second))
		}
	})
}
