package trust

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
)

// EncodePublisher is p as one word, for the linker to put into a program.
func EncodePublisher(p Pin) (string, error) {
	text, err := json.Marshal(Set{p})
	return base64.RawURLEncoding.EncodeToString(text), err
}

// DecodePublisher is the reverse, and empty for a program that was built without one.
func DecodePublisher(word string) (publishers Set, err error) {
	if word == "" {
		return nil, nil
	}
	text, err := base64.RawURLEncoding.DecodeString(word)
	if err == nil {
		err = json.Unmarshal(text, &publishers)
	}
	if err != nil {
		return nil, fmt.Errorf("the publisher compiled into this program is damaged: %w", err)
	}
	return publishers, nil
}
