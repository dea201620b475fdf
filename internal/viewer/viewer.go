// Package viewer shows a store to people: in a browser, and as a static site.
package viewer
