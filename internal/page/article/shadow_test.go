package article

import "testing"

func TestShadowRootsAreReadInTheOrderShown(t *testing.T) {
	page := `<title>Tides</title><article><x-card><template shadowrootmode="open"><p>First <slot name="a">fallback</slot>.</p>
		<x-inner><template shadowrootmode="open"><p>Third <slot></slot>.</p></template><slot></slot></x-inner><p><slot name="b">Fifth.</slot></p></template>
		<i slot="none">unassigned</i><b>fourth</b><b slot="a">second</b></x-card></article>`
	a, err := Extract("text/html", []byte(page), "https://example.org/")
	if got, want := oneLine(a.Text), "First second. Third fourth. Fifth."; got != want || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}
