package document

import (
	"bytes"
	"slices"

	"golang.org/x/net/html/atom"
)

const (
	// maxPlaceholder is the most prose that an element has while it waits for a script: "Loading, please wait".
	maxPlaceholder = 40
	// mountSearch is how much prose ends the search for such an element.
	mountSearch = 700
)

// A mount looks for an element that a script is meant to fill. Its methods take
// the length of the page's prose so far.
type mount struct {
	scope
	proseBefore int
	found       bool
}

func (m *mount) enter(z *tokenizer, prose int) {
	if !m.found && prose <= mountSearch && isMount(z) {
		m.scope, m.proseBefore = scope{}, prose // the innermost one counts
		m.scope.enter(z, true)
		return
	}
	m.scope.enter(z, false)
}

func (m *mount) leave(z *tokenizer, prose int) {
	if m.depth == 1 && z.atom == m.element {
		m.found = m.wasLeftEmpty(prose)
	}
	m.scope.leave(z)
}

func (m *mount) wasLeftEmpty(prose int) bool {
	return m.found || m.open() && prose-m.proseBefore <= maxPlaceholder
}

var (
	mountIDs        = []string{"root", "app", "application", "__next", "__nuxt", "___gatsby", "svelte", "mount", "swagger-ui", "site_container"}
	mountAttributes = []string{"ng-app", "ng-view", "ui-view", "ng-controller", "v-cloak"}
	spinnerNames    = []string{"loading", "loader", "spinner", "splash"}
)

func isMount(z *tokenizer) bool {
	switch z.atom {
	case 0:
		return bytes.IndexByte(z.name, '-') > 0 // a custom element
	case atom.Html, atom.Body, atom.Div, atom.Main, atom.Section:
		return slices.ContainsFunc(z.attributes, func(a attribute) bool { return marksMount(a.name, z.bytes(a.value)) })
	}
	return false
}

func marksMount(name, value []byte) bool {
	switch string(name) {
	case "id":
		id := string(bytes.ToLower(value))
		isRoot := bytes.HasSuffix(value, []byte("-root")) && id != "fb-root" || bytes.HasSuffix(value, []byte("-app"))
		return isRoot || slices.Contains(mountIDs, id) || namesSpinner(value)
	case "class":
		return namesSpinner(value)
	}
	return slices.Contains(mountAttributes, string(bytes.TrimPrefix(name, []byte("data-"))))
}

func namesSpinner(value []byte) bool {
	return slices.ContainsFunc(spinnerNames, func(name string) bool { return bytes.Contains(value, []byte(name)) })
}
