package export

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/holdfast/holdfast/internal/ui/report"
)

// An encoder writes rows in one format. A row is a struct whose parquet tags
// name the columns in every format, and the zero value of an optional one is null.
type encoder[Row any] struct {
	write func(*Row) error
	close func() error
}

func newEncoder[Row any](w io.Writer, f format) encoder[Row] {
	switch f {
	case csvFormat:
		return csvEncoder[Row](w)
	case parquetFormat:
		return parquetEncoder[Row](w)
	}
	return jsonlEncoder[Row](w)
}

type column struct {
	name     string
	optional bool
}

func columnsOf[Row any]() (columns []column) {
	for field := range reflect.TypeFor[Row]().Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("parquet"), ",")
		columns = append(columns, column{name, strings.Contains(options, "optional")})
	}
	return columns
}

// cell returns a row's value in column i: nil, a string, a number or a bool.
func cell[Row any](row *Row, columns []column, i int) any {
	value := reflect.ValueOf(row).Elem().Field(i)
	if columns[i].optional && value.IsZero() {
		return nil
	}
	value = reflect.Indirect(value)
	if value.Kind() == reflect.String {
		return validText(value.String())
	}
	if t, ok := value.Interface().(time.Time); ok {
		return t.UTC().Format("2006-01-02T15:04:05.000Z")
	}
	return value.Interface()
}

// validText mends what a page or a header got wrong. One bad byte makes readers refuse a whole file.
func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

func jsonlEncoder[Row any](w io.Writer) encoder[Row] {
	columns, line := columnsOf[Row](), new(bytes.Buffer)
	values := json.NewEncoder(line)
	values.SetEscapeHTML(false)
	return encoder[Row]{close: func() error { return nil }, write: func(row *Row) error {
		line.Reset()
		separator := `{"`
		for i, c := range columns {
			line.WriteString(separator + c.name + `":`)
			if err := values.Encode(cell(row, columns, i)); err != nil {
				return err
			}
			line.Truncate(line.Len() - len("\n"))
			separator = `,"`
		}
		line.WriteString("}\n")
		_, err := line.WriteTo(w)
		return err
	}}
}

func csvEncoder[Row any](w io.Writer) encoder[Row] {
	columns, out := columnsOf[Row](), csv.NewWriter(w)
	cells := make([]string, len(columns))
	for i, c := range columns {
		cells[i] = c.name
	}
	headErr := out.Write(cells)
	return encoder[Row]{
		write: func(row *Row) error {
			for i := range columns {
				switch value := cell(row, columns, i).(type) {
				case nil:
					cells[i] = ""
				case string:
					cells[i] = report.Cell(value)
				default:
					cells[i] = fmt.Sprint(value)
				}
			}
			return out.Write(cells)
		},
		close: func() error {
			out.Flush()
			return cmp.Or(headErr, out.Error())
		},
	}
}

// A row group is held in memory until it has this much text, or this many rows.
const (
	groupBytes = 32 << 20
	groupRows  = 128 << 10
)

func parquetEncoder[Row any](w io.Writer) encoder[Row] {
	// The bounds of a column of texts would put two whole pages in the footer for each group.
	out := parquet.NewGenericWriter[Row](w, parquet.Compression(&parquet.Zstd), parquet.MaxRowsPerRowGroup(groupRows),
		parquet.SkipPageBounds("text"), parquet.SkipPageBounds("html"))
	held := 0
	return encoder[Row]{close: out.Close, write: func(row *Row) error {
		fields := reflect.ValueOf(row).Elem()
		for i := range fields.NumField() {
			if field := fields.Field(i); field.Kind() == reflect.String {
				field.SetString(validText(field.String()))
				held += field.Len()
			}
		}
		if _, err := out.Write([]Row{*row}); err != nil || held < groupBytes {
			return err
		}
		held = 0
		return out.Flush()
	}}
}
