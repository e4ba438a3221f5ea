package terraform

import (
	"maps"
	"reflect"
	"slices"
)

// A configuration owns the fields that it sets, and the state is the record of which those are. Server-side apply
// keeps such a record too, but would not do: it replaces most lists whole, with whatever others have set in their items.

// merge returns live with the changes from before to after, which are what a configuration set and now sets.
func (f *field) merge(before, after, live any) any {
	switch {
	case before == nil && after == nil:
		return live
	case f.hasKeys():
		merged := map[string]any{}
		maps.Copy(merged, entriesOf(live))
		was, is := entriesOf(before), entriesOf(after)
		for _, key := range slices.Concat(slices.Collect(maps.Keys(was)), slices.Collect(maps.Keys(is))) {
			if merged[key] = f.child(key).merge(was[key], is[key], entriesOf(live)[key]); merged[key] == nil {
				delete(merged, key)
			}
		}
		if after == nil && f.onlyDefaults(merged) {
			return nil
		}
		return merged
	case f.listsObjects():
		merged := f.mergeItems(itemsOf(before), itemsOf(after), itemsOf(live))
		if after == nil && len(merged) == 0 {
			return nil
		}
		return merged
	}
	return onTheWire(after)
}

func (f *field) mergeItems(before, after, live []any) []any {
	origin, stored := f.pair(after, before), f.pair(before, live)
	merged, taken := []any{}, slices.Clone(stored)
	for i, current := range f.pair(after, live) {
		// An item without a name is still the same one after an edit in place.
		if !f.namesItems() && origin[i] < 0 && i < len(before) && !slices.Contains(origin, i) {
			origin[i] = i
		}
		if current < 0 && origin[i] >= 0 {
			current = stored[origin[i]]
		}
		merged, taken = append(merged, f.item.merge(itemAt(before, origin[i]), after[i], itemAt(live, current))), append(taken, current)
	}
	for i, item := range live {
		if f.listKeys != nil && !slices.Contains(taken, i) {
			merged = append(merged, item)
		}
	}
	return merged
}

// refresh returns what live now holds in the fields that a configuration owns.
func (f *field) refresh(owned, live any) any {
	switch {
	case owned == nil || live == nil:
		return nil
	case f.hasKeys():
		now := map[string]any{}
		for key, value := range entriesOf(owned) {
			// A null in a map is part of the configuration, though nothing is sent for it.
			if current := f.child(key).refresh(value, entriesOf(live)[key]); current != nil || value == nil {
				now[key] = current
			}
		}
		return now
	case f.listsObjects():
		return f.refreshItems(itemsOf(owned), itemsOf(live))
	case compactJSON(onTheWire(owned)) == compactJSON(live): // As text, since the server gives 1.0 back as 1.
		return owned
	}
	return live
}

func (f *field) refreshItems(owned, live []any) []any {
	now := []any{}
	if f.listKeys != nil {
		for i, current := range f.pair(owned, live) {
			if current >= 0 {
				now = append(now, f.item.refresh(owned[i], live[current]))
			}
		}
		return now
	}
	for i, origin := range f.pair(live, owned) {
		if origin >= 0 {
			now = append(now, f.item.refresh(owned[origin], live[i]))
		} else {
			now = append(now, f.item.written(live[i], nil))
		}
	}
	return now
}

// written returns live without the defaults that the API server filled in. applied is the part of managedFields that
// lists this field's children: a default that is listed there was written on purpose.
func (f *field) written(live any, applied map[string]any) any {
	switch {
	case live == nil:
		return nil
	case f.hasKeys():
		kept := map[string]any{}
		for key, value := range entriesOf(live) {
			child, record := f.child(key), applied["f:"+key]
			if child != nil && (record != nil || !child.isDefault(value)) {
				kept[key] = child.written(value, entriesOf(record))
			}
		}
		return kept
	case f.listsObjects():
		kept := []any{}
		for _, item := range itemsOf(live) {
			kept = append(kept, f.item.written(item, entriesOf(applied["k:"+f.identity(item)])))
		}
		return kept
	}
	return live
}

func (f *field) isDefault(value any) bool {
	return f.fallback != nil && (reflect.DeepEqual(value, f.fallback) || f.shape == objectShape && f.onlyDefaults(entriesOf(value)))
}

func (f *field) onlyDefaults(entries map[string]any) bool {
	for key, value := range entries {
		if child := f.child(key); child == nil || !child.isDefault(value) {
			return false
		}
	}
	return true
}

// pair returns, for each of items, the index of the same item among others, or -1.
func (f *field) pair(items, others []any) []int {
	waiting := map[string][]int{}
	for i, other := range others {
		id := f.identity(other)
		waiting[id] = append(waiting[id], i)
	}
	pairs := make([]int, len(items))
	for i, item := range items {
		pairs[i] = -1
		if id := f.identity(item); len(waiting[id]) > 0 {
			pairs[i], waiting[id] = waiting[id][0], waiting[id][1:]
		}
	}
	return pairs
}

// identity tells a list's items apart: by the list's keys, or their name, or else all that they require.
func (f *field) identity(item any) string {
	id := map[string]any{}
	for _, child := range f.item.fields {
		if slices.Contains(f.listKeys, child.name) || f.listKeys == nil && child.required && (child.name == "name" || !f.namesItems()) {
			id[child.name] = entriesOf(item)[child.name]
		}
	}
	return compactJSON(id)
}

func (f *field) namesItems() bool {
	name := f.item.child("name")
	return f.listKeys != nil || name != nil && name.required
}

func itemAt(items []any, i int) any {
	if i < 0 {
		return nil
	}
	return items[i]
}

// onTheWire parses the JSON strings in a value that is owned whole.
func onTheWire(value any) any {
	switch value := value.(type) {
	case jsonText:
		return parseJSON(string(value))
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = onTheWire(item)
		}
		return items
	}
	return value
}
