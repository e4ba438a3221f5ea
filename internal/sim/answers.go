package sim

// object is a JSON object in an answer. Proxmox's are loosely typed, and their keys come and go.
type object map[string]any

// setText adds a key unless its value is empty.
func (o object) setText(key, value string) object {
	if value != "" {
		o[key] = value
	}
	return o
}

func digit(b bool) int {
	if b {
		return 1
	}
	return 0
}

// page is an answer that has a total beside its data.
type page struct {
	Data  any `json:"data"`
	Total int `json:"total,omitempty"`
}
