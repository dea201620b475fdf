package index

import (
	"encoding/json"
	"fmt"

	fastjson "github.com/segmentio/encoding/json"
)

// Encode returns a value as JSON. It panics on an error, which only a bug in the value's type could cause.
func Encode[T any](value T) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

// Decode reads what [Encode] wrote. With the standard library, that is a fifth of most commands' time.
func Decode[T any](data []byte) (value T, err error) {
	if err := fastjson.Unmarshal(data, &value); err != nil {
		return value, fmt.Errorf("%w: %v", ErrDamaged, err)
	}
	return value, nil
}
