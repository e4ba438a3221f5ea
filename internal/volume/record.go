package volume

import (
	"encoding/json"
	"strings"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/guest"
)

// record is what a holder's notes say beyond the stamp. It is a stored format.
type record struct {
	Cluster string                 `json:"cluster,omitempty"`
	Claim   string                 `json:"claim,omitempty"`
	Source  *v1alpha1.LedgerSource `json:"source,omitempty"`
	Options v1alpha1.DriveOptions  `json:"options,omitzero"`
}

func recordOf(e Entry) string {
	spec := e.Ledger()
	r := record{Cluster: spec.Cluster, Claim: spec.Claim, Source: spec.Source}
	if v, ok := e.(*v1alpha1.ProxmoxVolume); ok {
		r.Options = v.Spec.Options
	}
	text, _ := json.Marshal(r) // It is plain data, and comes out as one line.
	return guest.RecordPrefix + string(text)
}

// parseRecord gives an empty record for a damaged line: the disk matters more than its description.
func parseRecord(line string) record {
	var r record
	if err := json.Unmarshal([]byte(strings.TrimPrefix(line, guest.RecordPrefix)), &r); err != nil {
		return record{}
	}
	return r
}
