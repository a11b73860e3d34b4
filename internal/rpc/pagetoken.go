package rpc

import (
	"encoding/base64"
	"encoding/json"
)

// Token returns the token for the page after key. ClosePage does this for a list that has an end.
func (Page[Key]) Token(key Key) string {
	encoded, err := json.Marshal(key)
	if err != nil {
		panic(err) // keys are strings, numbers and times
	}
	return base64.RawURLEncoding.EncodeToString(encoded)
}
