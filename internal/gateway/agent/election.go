package agent

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"time"
)

const (
	beatInterval = 400 * time.Millisecond
	// deadAfter is how long a gateway may be silent before another takes its place.
	deadAfter = 2 * time.Second
)

// fitness orders gateways: the floating addresses go to the fittest.
type fitness int

const (
	cannotRoute fitness = iota
	cannotBalance
	retiring
	fit
)

// beat is what a gateway keeps telling its peers.
type beat struct {
	Name    string  `json:"name"`
	Fitness fitness `json:"fitness"`
	Holding bool    `json:"holding"`
}

// beats reports whether b has the better claim. Between equals the addresses stay where they are.
func (b beat) beats(other beat) bool {
	if b.Fitness == other.Fitness && b.Holding != other.Holding {
		return b.Holding
	}
	return cmp.Or(cmp.Compare(b.Fitness, other.Fitness), cmp.Compare(other.Name, b.Name)) > 0
}

func (b beat) seal(key []byte) []byte {
	text, _ := json.Marshal(b) // It has nothing that could fail.
	return append(signature(key, text), text...)
}

func openBeat(key, packet []byte) (b beat, ok bool) {
	if len(packet) < sha256.Size || !hmac.Equal(packet[:sha256.Size], signature(key, packet[sha256.Size:])) {
		return b, false
	}
	err := json.Unmarshal(packet[sha256.Size:], &b)
	return b, err == nil
}

func signature(key, text []byte) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write(text)
	return mac.Sum(nil)
}

// election decides, from what one gateway hears, whether it holds the floating addresses.
type election struct {
	// listeningSince is when the gateway could first have heard a peer.
	listeningSince time.Time
	peers          map[string]heard
}

type heard struct {
	beat
	at time.Time
}

func newElection(now time.Time) *election {
	return &election{listeningSince: now, peers: map[string]heard{}}
}

func (e *election) hear(b beat, now time.Time) { e.peers[b.Name] = heard{b, now} }

// decide says whether self is to hold the addresses, and whether a peer claims them too.
func (e *election) decide(self beat, hasPeers bool, now time.Time) (hold, contested bool) {
	hold = self.Holding || self.Fitness > cannotRoute && (!hasPeers || now.Sub(e.listeningSince) >= deadAfter)
	for name, peer := range e.peers {
		if now.Sub(peer.at) >= deadAfter {
			delete(e.peers, name)
			continue
		}
		contested = contested || peer.Holding
		// A holder lets go only once its better has taken over, so that there is no gap.
		if peer.beats(self) && (peer.Holding || !self.Holding) {
			hold = false
		}
	}
	return hold, contested
}
