package main

import (
	"cmp"
	"go/ast"
	"log"
	"reflect"
	"slices"
	"strings"
)

// ownEncoding names the types whose JSON is not that of their fields.
var ownEncoding = map[string]string{
	"v1.Time":                         "time",
	"v1.MicroTime":                    "microtime",
	"v1.Duration":                     "duration",
	"v1.FieldsV1":                     "fields",
	"v1.JSON":                         "json",
	"v1.JSONSchemaPropsOrArray":       "schema-or-array",
	"v1.JSONSchemaPropsOrBool":        "schema-or-bool",
	"v1.JSONSchemaPropsOrStringArray": "schema-or-strings",
	"resource.Quantity":               "quantity",
	"intstr.IntOrString":              "int-or-string",
	"runtime.RawExtension":            "raw",
}

type table struct {
	source
	blocks map[string]string
}

// shape is what the table says about a field's type.
type shape struct {
	name, goName string
	enumeration  []string
	isNamed      bool // Go's errors call it by a name that `name` does not show
	isWrapped    bool // protobuf puts the list in a message of its own
}

type line []string

func (l *line) flag(name string, isSet bool) {
	if isSet {
		*l = append(*l, name)
	}
}

func (l *line) pair(name, value string) { l.flag(name+"="+value, value != "") }

func (l line) String() string { return strings.Join(l, " ") + "\n" }

// add puts a struct in the table, with all that it refers to.
func (t *table) add(d *declaration) {
	if _, seen := t.blocks[d.id()]; seen {
		return
	}
	t.blocks[d.id()] = ""
	header := line{d.id(), d.pkg.openAPIName()}
	header.flag("kind", d.isKind())
	header.flag("atomic", d.markers.joined("structType") == "atomic")
	t.blocks[d.id()] = header.String() + t.fields(d, "")
}

// fields lists a struct's fields. `outer` has the protobuf numbers of the structs that inline it.
func (t *table) fields(d *declaration, outer string) (lines string) {
	body, ok := d.spec.Type.(*ast.StructType)
	if !ok {
		return t.fields(t.resolve(d, d.spec.Type), outer)
	}
	for _, field := range body.Fields.List {
		var tags reflect.StructTag
		if field.Tag != nil {
			tags = reflect.StructTag(strings.Trim(field.Tag.Value, "`"))
		}
		options := strings.Split(tags.Get("json"), ",")
		number := "-"
		if protobuf := strings.Split(tags.Get("protobuf"), ","); len(protobuf) > 1 && outer != "-." {
			number = outer + protobuf[1]
		}
		switch {
		case options[0] == "-":
		case options[0] == "" && len(field.Names) == 0:
			lines += t.fields(t.resolve(d, field.Type), number+".")
		default:
			if options[0] == "" {
				options[0] = field.Names[0].Name
			}
			lines += "\t" + t.field(d, field, tags, options, number).String()
		}
	}
	return lines
}

func (t *table) field(d *declaration, field *ast.Field, tags reflect.StructTag, options []string, number string) line {
	m, s := readMarkers(field.Doc), t.shape(d, field.Type)
	_, isPointer := field.Type.(*ast.StarExpr)
	omitsEmpty := slices.Contains(options[1:], "omitempty")
	l := line{options[0], number, s.name}
	l.flag("pointer", isPointer)
	l.flag("omitempty", omitsEmpty)
	l.flag("omitzero", slices.Contains(options[1:], "omitzero"))
	l.flag("required", m.has("required") || !m.has("optional") && !omitsEmpty)
	l.flag("wrapped", s.isWrapped)
	l.flag("discriminator", m.has("unionDiscriminator"))
	l.flag("go="+s.goName, s.isNamed)
	l.pair("list", m.joined("listType"))
	l.pair("keys", m.joined("listMapKey"))
	l.pair("map", cmp.Or(m.joined("mapType"), m.joined("structType")))
	l.pair("patch", tags.Get("patchStrategy"))
	l.pair("patchkey", tags.Get("patchMergeKey"))
	l.pair("gate", strings.TrimSuffix(strings.ReplaceAll(m.joined("featureGate"), " ", ""), "+optional"))
	value := m.joined("default")
	if constant, ok := strings.CutPrefix(value, "ref("); ok {
		value = `"` + d.pkg.constants[strings.TrimSuffix(constant, ")")] + `"`
	}
	l.pair("default", value)
	l.pair("enum", strings.Join(s.enumeration, ","))
	return l
}

func (t *table) shape(user *declaration, expression ast.Expr) shape {
	switch e := expression.(type) {
	case *ast.StarExpr:
		return t.shape(user, e.X)
	case *ast.InterfaceType:
		return shape{name: "raw"}
	case *ast.ArrayType:
		s := t.shape(user, e.Elt)
		if s.name == "byte" {
			return shape{name: "bytes", goName: "[]uint8"}
		}
		s.name, s.goName = "[]"+s.name, "[]"+s.goName
		return s
	case *ast.MapType:
		s, key := t.shape(user, e.Value), t.shape(user, e.Key)
		s.name, s.goName, s.isNamed = "{}"+s.name, "map["+key.goName+"]"+s.goName, s.isNamed || key.isNamed
		return s
	}
	d := t.resolve(user, expression)
	if d == nil {
		name, ok := expression.(*ast.Ident)
		if !ok {
			log.Fatalf("%s has a field of type %T", user.id(), expression)
		}
		return shape{name: name.Name, goName: name.Name}
	}
	if name := ownEncoding[d.goName()]; name != "" {
		return shape{name: name, goName: d.goName()}
	}
	if _, ok := d.spec.Type.(*ast.StructType); ok {
		t.add(d)
		return shape{name: d.id(), goName: d.goName()}
	}
	s := t.shape(d, d.spec.Type)
	if !d.spec.Assign.IsValid() {
		s.goName, s.isNamed = d.goName(), true
	}
	s.isWrapped = s.isWrapped || d.markers.has("protobuf.nullable")
	s.enumeration = append(s.enumeration, t.enumeration(d)...)
	return s
}
