package amqp

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// Pointer is the JSON Pointer of a path.
func Pointer(path ...string) (pointer string) {
	for _, step := range path {
		pointer += "/" + pointerEscapes.Replace(step)
	}
	return pointer
}

// ToJSON writes a value as JSON, with the types that JSON does not tell, by their pointers.
func ToJSON(value any) ([]byte, map[string]Type) {
	w := jsonWriter{types: map[string]Type{}}
	w.texts = json.NewEncoder(&w.out)
	w.texts.SetEscapeHTML(false)
	w.write(value, "")
	return w.out.Bytes(), w.types
}

type jsonWriter struct {
	out   bytes.Buffer
	texts *json.Encoder
	types map[string]Type
}

func (w *jsonWriter) write(value any, pointer string) {
	if list, isList := value.(List); isList {
		w.join('[', ']', len(list), func(i int) { w.write(list[i], pointer+"/"+strconv.Itoa(i)) })
		return
	}
	if pairs, isMap := value.(Map); isMap && isObject(pairs) {
		w.join('{', '}', len(pairs), func(i int) {
			w.quote(Text(pairs[i].Key))
			w.out.WriteByte(':')
			w.write(pairs[i].Value, pointer+Pointer(Text(pairs[i].Key)))
		})
		return
	}
	kind, text := Format(value)
	if kind != String && kind != Boolean && kind != Null {
		w.types[pointer] = kind
	}
	if kind == Boolean || kind == Null || (kind.IsNumber() && json.Valid([]byte(text))) {
		w.out.WriteString(text)
	} else {
		w.quote(text)
	}
}

func (w *jsonWriter) join(opening, closing byte, count int, writeItem func(int)) {
	w.out.WriteByte(opening)
	for i := range count {
		if i > 0 {
			w.out.WriteByte(',')
		}
		writeItem(i)
	}
	w.out.WriteByte(closing)
}

func (w *jsonWriter) quote(text string) {
	_ = w.texts.Encode(text) // A string always can be.
	w.out.Truncate(w.out.Len() - len("\n"))
}

// isObject reports whether a map's keys are distinct texts.
func isObject(pairs Map) bool {
	seen := make(map[string]bool, len(pairs))
	for _, pair := range pairs {
		key, isText := pair.Key.(string)
		if !isText || seen[key] || !utf8.ValidString(key) {
			return false
		}
		seen[key] = true
	}
	return true
}

// FromJSON undoes ToJSON. A number with no type gets NumberType's.
func FromJSON(document []byte, types map[string]Type) (any, error) {
	if err := json.Unmarshal(document, new(json.RawMessage)); err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.UseNumber()
	return readJSON(decoder, types, "")
}

func readJSON(decoder *json.Decoder, types map[string]Type, pointer string) (any, error) {
	if strings.Count(pointer, "/") > deepestValue { // Decode could not read it back.
		return nil, fmt.Errorf("it is nested more than %d deep", deepestValue)
	}
	token, err := decoder.Token()
	switch token := token.(type) {
	case json.Delim:
		return readMembers(decoder, types, pointer, token == '{')
	case string:
		return types[pointer].Parse(token)
	case json.Number:
		kind, typed := types[pointer]
		if !typed {
			kind = NumberType(string(token))
		}
		return kind.Parse(string(token))
	default:
		return token, err
	}
}

func readMembers(decoder *json.Decoder, types map[string]Type, pointer string, named bool) (any, error) {
	list, pairs := List{}, Map{}
	for decoder.More() {
		var key json.Token = strconv.Itoa(len(list))
		if named {
			key, _ = decoder.Token() // The document is valid.
		}
		value, err := readJSON(decoder, types, pointer+Pointer(Text(key)))
		if err != nil {
			return nil, err
		}
		list, pairs = append(list, value), append(pairs, Pair{key, value})
	}
	_, err := decoder.Token()
	if named {
		return pairs, err
	}
	return list, err
}
