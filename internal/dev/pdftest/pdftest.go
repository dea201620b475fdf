// Package pdftest writes small PDFs for tests.
package pdftest

import (
	"fmt"
	"strings"
)

// Text returns a PDF of one page with the given lines. It declares the title unless that is empty.
func Text(title string, lines ...string) []byte {
	content := "BT /F1 10 Tf 12 TL 72 720 Td "
	for _, line := range lines {
		content += "(" + line + ") Tj T* "
	}
	return Page("/Title ("+title+")", content+"ET")
}

// Page returns a PDF of one page, from the entries of its information dictionary
// and the operators that draw it. They can use Helvetica as /F1.
func Page(information, content string) []byte {
	objects := []string{
		"<< /Type /Catalog /Pages 2 0 R >>",
		"<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
		"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents 4 0 R /Resources << /Font << /F1 5 0 R >> >> >>",
		fmt.Sprintf("<< /Length %d >>\nstream\n%s\nendstream", len(content), content),
		"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
		"<< " + information + " >>",
	}
	var file, table strings.Builder
	file.WriteString("%PDF-1.4\n")
	for i, object := range objects {
		fmt.Fprintf(&table, "%010d 00000 n \n", file.Len())
		fmt.Fprintf(&file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	const ending = "xref\n0 7\n0000000000 65535 f \n%strailer\n<< /Size 7 /Root 1 0 R /Info 6 0 R >>\nstartxref\n%d\n%%%%EOF\n"
	return fmt.Appendf([]byte(file.String()), ending, table.String(), file.Len())
}
