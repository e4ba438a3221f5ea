package convert

import (
	"crypto/rand"
	"regexp"
	"strconv"
	"strings"
)

// variables stands words in for clusterctl's ${VARIABLES} while the input is a tree, since [${KEYS}] is not YAML.
type variables struct {
	texts []string
	words map[string]string
}

// wordPrefix is random so that no input has it, and in lower case so that a word can be part of a name.
var (
	wordPrefix  = "v" + strings.ToLower(rand.Text()[:12])
	wordPattern = regexp.MustCompile(wordPrefix + `(\d+)v`)
	// A default may itself be a variable.
	variablePattern = regexp.MustCompile(`\$\{(?:[^{}\n]|\{[^{}\n]*\})*\}`)
)

func newVariables() variables { return variables{words: map[string]string{}} }

func (v *variables) mask(input string) string {
	return variablePattern.ReplaceAllStringFunc(input, func(variable string) string {
		if v.words[variable] == "" {
			v.words[variable] = wordPrefix + strconv.Itoa(len(v.texts)) + "v"
			v.texts = append(v.texts, variable)
		}
		return v.words[variable]
	})
}

func (v *variables) unmask(output string) string {
	return wordPattern.ReplaceAllStringFunc(output, func(word string) string {
		i, _ := strconv.Atoi(wordPattern.FindStringSubmatch(word)[1]) // Only mask writes these.
		return v.texts[i]
	})
}

func hasVariable(value string) bool { return strings.Contains(value, wordPrefix) }
