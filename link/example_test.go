package link_test

import (
	"fmt"

	"github.com/holdfast/holdfast/link"
)

func ExampleParse() {
	ref, _ := link.Parse("HTTPS://www.Example.org:443/docs/../essay?b=2&a=1#part")
	fmt.Println(ref.URL, ref.Fragment, ref.URL.PaceKey())
	// Output: https://www.example.org/essay?b=2&a=1 part example.org
}

func ExampleBecause() {
	finding := link.Because(link.BotWall, "")
	fmt.Println(finding.Verdict, "-", finding.Reason.Advice())
	// Output: unknown - A bot wall hides the page; open it in a browser.
}
