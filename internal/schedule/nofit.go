package schedule

import (
	"fmt"
	"slices"
	"strings"
)

// These keep the message short enough for a condition.
const (
	maxCausesShown = 8
	maxHostsShown  = 24
)

// NoFitError says why no host can take a request.
type NoFitError struct {
	// Rejections has one entry for each host, by name.
	Rejections []Rejection
}

// Rejection is why one host cannot take a request.
type Rejection struct {
	Host string
	// Cause follows the host's name in a sentence. It is the same for all hosts that fail in the same way.
	Cause string
	// Numbers, if set, are this host's own.
	Numbers string
	Fix     string
}

// Error tells each cause and its fix once, with the hosts that it applies to.
func (e *NoFitError) Error() string {
	if len(e.Rejections) == 0 {
		return "no host fits: none is known; check that the site is Ready"
	}
	groups := e.byCause()
	shown := groups[:min(len(groups), maxCausesShown)]
	sentences := []string{"no host fits"}
	untold := len(e.Rejections)
	for _, group := range shown {
		limit := len(group)
		if len(e.Rejections) > maxHostsShown {
			limit = min(limit, maxHostsShown/len(shown))
		}
		sentences = append(sentences, describe(group, limit))
		untold -= len(group)
	}
	if untold > 0 {
		sentences = append(sentences, fmt.Sprintf("%d more for other reasons", untold))
	}
	return strings.Join(sentences, ". ")
}

// byCause puts the commonest cause first.
func (e *NoFitError) byCause() [][]Rejection {
	var groups [][]Rejection
	for _, rejection := range e.Rejections {
		i := slices.IndexFunc(groups, func(group []Rejection) bool { return group[0].Cause == rejection.Cause })
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], rejection)
	}
	slices.SortStableFunc(groups, func(a, b []Rejection) int { return len(b) - len(a) })
	return groups
}

func describe(group []Rejection, limit int) string {
	hosts := make([]string, limit)
	for i, rejection := range group[:limit] {
		hosts[i] = rejection.Host
		if rejection.Numbers != "" {
			hosts[i] += " (" + rejection.Numbers + ")"
		}
	}
	subject := "Host "
	if len(group) > 1 {
		subject = "Each of "
	}
	subject += strings.Join(hosts, ", ")
	if more := len(group) - limit; more > 0 {
		subject += fmt.Sprintf(" and %d more", more)
	}
	sentence := subject + " " + group[0].Cause
	if group[0].Fix != "" {
		sentence += "; " + group[0].Fix
	}
	return sentence
}

// size rounds down, so that a host just short of a request does not seem to match it.
func size(bytes int64) string {
	for i, name := range []string{"TiB", "GiB", "MiB", "KiB"} {
		unit := int64(1) << (40 - 10*i)
		if bytes < unit {
			continue
		}
		if tenths := bytes % unit * 10 / unit; tenths > 0 {
			return fmt.Sprintf("%d.%d %s", bytes/unit, tenths, name)
		}
		return fmt.Sprintf("%d %s", bytes/unit, name)
	}
	return fmt.Sprintf("%d B", bytes)
}
