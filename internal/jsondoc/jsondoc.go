// Package jsondoc reads the JSON files that people edit by hand. A fault is
// reported by line and column and never quotes the file, which may hold
// secrets. A rewrite keeps every key, its order and each number's spelling.
package jsondoc

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Kind is a JSON type, named as an error message names it.
type Kind string

// The JSON types.
const (
	Null   Kind = "null"
	Bool   Kind = "true or false"
	Number Kind = "a number"
	String Kind = "a string"
	List   Kind = "a list"
	Object Kind = "an object"
)

// Value is one JSON value.
type Value struct {
	Kind    Kind
	Text    string // a string's content, or a number, true or false as written
	Items   []*Value
	Members []Member
	offset  int
}

// Member is one key of an object.
type Member struct {
	Key   string
	Value *Value
}

// NewString is a JSON string.
func NewString(text string) *Value { return &Value{Kind: String, Text: text} }

// NewBool is true or false.
func NewBool(b bool) *Value { return &Value{Kind: Bool, Text: strconv.FormatBool(b)} }

// NewList is a list of strings.
func NewList(items []string) *Value {
	list := &Value{Kind: List}
	for _, item := range items {
		list.Items = append(list.Items, NewString(item))
	}
	return list
}

// Entries is the members of an object, and none of a missing one.
func (v *Value) Entries() []Member {
	if v == nil {
		return nil
	}
	return v.Members
}

// Put replaces the value under exactly key, or adds it at the end.
func (v *Value) Put(key string, value *Value) {
	if i := slices.IndexFunc(v.Members, func(m Member) bool { return m.Key == key }); i >= 0 {
		v.Members[i].Value = value
		return
	}
	v.Members = append(v.Members, Member{key, value})
}

// Delete removes exactly key.
func (v *Value) Delete(key string) {
	v.Members = slices.DeleteFunc(v.Members, func(m Member) bool { return m.Key == key })
}

// Spelling is how this object writes key, whatever the case; key itself if it does not.
func (v *Value) Spelling(key string) string {
	for _, m := range v.Entries() {
		if strings.EqualFold(m.Key, key) {
			return m.Key
		}
	}
	return key
}

// Exactly is the value under key as spelled, or nil.
func (v *Value) Exactly(key string) *Value {
	for _, m := range v.Entries() {
		if m.Key == key {
			return m.Value
		}
	}
	return nil
}

// MarshalJSON writes the value on one line.
func (v *Value) MarshalJSON() ([]byte, error) {
	var b bytes.Buffer
	v.write(&b)
	return b.Bytes(), nil
}

// Encode writes the value as a file's content.
func (v *Value) Encode() ([]byte, error) {
	var line, indented bytes.Buffer
	v.write(&line)
	if err := json.Indent(&indented, line.Bytes(), "", "  "); err != nil {
		return nil, fmt.Errorf("encode JSON: %w", err)
	}
	return append(indented.Bytes(), '\n'), nil
}

// Indentation is the least that Encode spends on it, which may be many times the rest.
func (v *Value) Indentation() int { return v.indentation(0) }

func (v *Value) indentation(depth int) int {
	size := 2 * depth
	for _, item := range v.Items {
		size += item.indentation(depth + 1)
	}
	for _, m := range v.Members {
		size += m.Value.indentation(depth + 1)
	}
	return size
}

func (v *Value) write(b *bytes.Buffer) {
	switch v.Kind {
	case Null:
		b.WriteString("null")
	case Bool, Number:
		b.WriteString(v.Text)
	case String:
		writeString(b, v.Text)
	case List:
		b.WriteByte('[')
		for i, item := range v.Items {
			if i > 0 {
				b.WriteByte(',')
			}
			item.write(b)
		}
		b.WriteByte(']')
	case Object:
		b.WriteByte('{')
		for i, m := range v.Members {
			if i > 0 {
				b.WriteByte(',')
			}
			writeString(b, m.Key)
			b.WriteByte(':')
			m.Value.write(b)
		}
		b.WriteByte('}')
	}
}

func writeString(b *bytes.Buffer, s string) {
	out := json.NewEncoder(b)
	out.SetEscapeHTML(false)
	_ = out.Encode(s) // a string always encodes, and a Buffer always takes it
	b.Truncate(b.Len() - 1)
}
