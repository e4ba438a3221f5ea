package document

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	yamlError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)
	jsonHabit = regexp.MustCompile(`^invalid character '([/#]|[]}]' looking for beginning)`)
	lostAlias = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
	// idleTabs indent nothing but a comment or a line's end, and yet the parser refuses them.
	idleTabs = regexp.MustCompile(`(?m)^\t[ \t]*(#|$)`)

	usualMistakes = []struct {
		pattern *regexp.Regexp
		advice  string
	}{
		{regexp.MustCompile(`^-?\t|^ +-?\t+[^#\s]`), "this line is indented with a tab; YAML needs spaces"},
		{regexp.MustCompile(`^[^#]*[:-]\x{a0}`), "this line has a no-break space, U+00A0, where YAML needs a plain one; retype it"},
		{regexp.MustCompile("^```"), "this is a Markdown fence, not YAML; remove the lines with ```"},
		{regexp.MustCompile(`^\s*/[/*]`), "a comment in YAML starts with #, and JSON has none"},
	}
)

// parse returns a syntax tree for each document. JSON has a parser of its own, since YAML's refuses some of it.
func parse(file, text string) ([]*yaml.Node, error) {
	namedJSON := strings.EqualFold(filepath.Ext(file), ".json")
	if start := strings.TrimSpace(text); strings.HasPrefix(start, "{") || namedJSON && strings.HasPrefix(start, "/") {
		if nodes, err := parseJSON(text); err == nil || namedJSON {
			return nodes, err
		}
	}
	return parseYAML(idleTabs.ReplaceAllString(text, "$1"))
}

func parseYAML(text string) ([]*yaml.Node, error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var nodes []*yaml.Node
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nodes, nil
		} else if err != nil {
			return nil, explainYAML(text, err)
		}
		for _, node := range document.Content {
			node.HeadComment = strings.TrimSpace(document.HeadComment + "\n\n" + node.HeadComment)
			node.FootComment = strings.TrimSpace(node.FootComment + "\n\n" + document.FootComment)
		}
		nodes = append(nodes, document.Content...)
	}
}

// explainYAML looks around the line that the parser names, which is often not the one at fault, for a usual mistake.
func explainYAML(text string, err error) error {
	parts := yamlError.FindStringSubmatch(err.Error())
	reported, _ := strconv.Atoi(parts[1])
	reported, problem := max(reported, 1), parts[2]
	// The parser gives no line for this, and the name may be a password.
	if alias := lostAlias.FindStringSubmatch(problem); alias != nil {
		use := regexp.MustCompile(`(?m)^(?:[^#\n]*[ \t\[{,])?\*` + regexp.QuoteMeta(alias[1]) + `(?:[^\w-]|$)`).FindStringIndex(text)
		if use != nil {
			reported = strings.Count(text[:use[0]], "\n") + 1
		}
		return errorAt(reported, "YAML reads * as an alias, and no anchor above has that name; correct it, or quote a value that starts with *")
	}
	number := 0
	for line := range strings.Lines(text) {
		// For a tab inside a long value, the parser names the line where the value starts.
		if number++; number > reported+1 && !strings.Contains(problem, "tab character") {
			break
		}
		for _, mistake := range usualMistakes {
			if number >= reported-1 && mistake.pattern.MatchString(line) {
				return errorAt(number, "%s", mistake.advice)
			}
		}
	}
	return errorAt(reported, "not valid YAML at or near this line: %s", problem)
}

// jsonParser builds the trees that the YAML parser would.
type jsonParser struct {
	decoder *json.Decoder
	text    string
	offset  int64
	line    int
}

func parseJSON(text string) ([]*yaml.Node, error) {
	p := &jsonParser{decoder: json.NewDecoder(strings.NewReader(text)), text: text, line: 1}
	p.decoder.UseNumber()
	var nodes []*yaml.Node
	for end := int64(len(strings.TrimRight(text, " \t\n"))); p.offset < end; {
		node, err := p.node(0)
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil && jsonHabit.MatchString(err.Error()) {
			err = fmt.Errorf("%w; JSON allows no comment and no trailing comma", err)
		}
		if err != nil {
			return nil, errorAt(p.line, "not valid JSON: %w", err)
		}
		nodes = append(nodes, node)
	}
	return nodes, nil
}

func (p *jsonParser) node(depth int) (*yaml.Node, error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("nested deeper than the limit of %d levels", maxDepth)
	}
	token, err := p.token()
	if err != nil {
		return nil, err
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: p.line}
	switch token := token.(type) {
	case json.Delim:
		return node, p.fill(node, token, depth)
	case string:
		node.Value, node.Style = token, yaml.DoubleQuotedStyle
	case nil:
		node.Value = "null"
	default:
		node.Value = fmt.Sprint(token)
	}
	return node, nil
}

func (p *jsonParser) fill(node *yaml.Node, opening json.Delim, depth int) error {
	node.Kind = yaml.SequenceNode
	if opening == '{' {
		node.Kind = yaml.MappingNode
	}
	for p.decoder.More() {
		child, err := p.node(depth + 1)
		if err != nil {
			return err
		}
		node.Content = append(node.Content, child)
	}
	_, err := p.token()
	return err
}

func (p *jsonParser) token() (json.Token, error) {
	token, err := p.decoder.Token()
	offset := p.decoder.InputOffset()
	p.line += strings.Count(p.text[p.offset:offset], "\n")
	p.offset = offset
	return token, err
}
