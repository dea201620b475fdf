package article

import (
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// flattenShadows puts each declarative shadow root in the place of its host's
// children, and those into its slots, which is the order that a reader sees.
func flattenShadows(host *html.Node) {
	for child := range host.ChildNodes() {
		flattenShadows(child)
	}
	for child := range host.ChildNodes() {
		if child.DataAtom == atom.Template && hasAttr(child, "shadowrootmode") {
			flatten(host, child)
			return
		}
	}
}

func flatten(host, shadow *html.Node) {
	assigned := map[string][]*html.Node{}
	for _, child := range children(host) {
		detach(child)
		if name := attr(child, "slot"); child != shadow {
			assigned[name] = append(assigned[name], child)
		}
	}
	var slots []*html.Node
	for n := range elements(shadow) {
		if n.DataAtom == atom.Slot {
			slots = append(slots, n)
		}
	}
	for _, slot := range slots {
		name := attr(slot, "name")
		content, found := assigned[name]
		if !found {
			content = children(slot)
		}
		delete(assigned, name)
		replace(slot, content...)
	}
	for _, child := range children(shadow) {
		detach(child)
		host.AppendChild(child)
	}
}
