package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"log"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// source parses packages on demand.
type source struct {
	folders  map[string]string
	packages map[string]*pkg
}

type pkg struct {
	path      string
	types     map[string]*declaration
	constants map[string]string              // string constants by name
	choices   map[string][]string            // their values by type
	borrowed  map[string][]*ast.SelectorExpr // the values by type that are constants of other packages
}

type declaration struct {
	pkg     *pkg
	file    *ast.File
	spec    *ast.TypeSpec
	markers markers
}

// markers holds the `+name=value` lines of a comment.
type markers map[string][]string

func readMarkers(comments ...*ast.CommentGroup) markers {
	found := markers{}
	for _, comment := range comments {
		for line := range strings.Lines(comment.Text()) {
			if marker, ok := strings.CutPrefix(strings.TrimSpace(line), "+"); ok {
				name, value, _ := strings.Cut(marker, "=")
				found[name] = append(found[name], value)
			}
		}
	}
	return found
}

func (m markers) has(name string) bool { return len(m[name]) > 0 }

func (m markers) joined(name string) string { return strings.Join(m[name], ",") }

func (s *source) load(importPath string) *pkg {
	if loaded := s.packages[importPath]; loaded != nil {
		return loaded
	}
	p := &pkg{importPath, map[string]*declaration{}, map[string]string{}, map[string][]string{}, map[string][]*ast.SelectorExpr{}}
	s.packages[importPath] = p
	steps := strings.SplitN(importPath, "/", 3)
	names, err := filepath.Glob(filepath.Join(s.folders[steps[0]+"/"+steps[1]], steps[2], "*.go"))
	check(err)
	for _, name := range names {
		if strings.HasSuffix(name, "_test.go") || strings.Contains(filepath.Base(name), "generated") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments)
		check(err)
		for _, declared := range file.Decls {
			if group, ok := declared.(*ast.GenDecl); ok {
				p.declare(file, group)
			}
		}
	}
	return p
}

func (p *pkg) declare(file *ast.File, group *ast.GenDecl) {
	for _, spec := range group.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			p.types[spec.Name.Name] = &declaration{p, file, spec, readMarkers(group.Doc, spec.Doc)}
		case *ast.ValueSpec:
			if group.Tok != token.CONST || len(spec.Values) != 1 {
				continue
			}
			value, kind := spec.Values[0], spec.Type
			if conversion, ok := value.(*ast.CallExpr); ok {
				value, kind = conversion.Args[0], conversion.Fun
			}
			if text, ok := p.stringConstant(value); ok {
				p.constants[spec.Names[0].Name] = text
				if name, ok := kind.(*ast.Ident); ok {
					p.choices[name.Name] = append(p.choices[name.Name], text)
				}
			} else if name, ok := kind.(*ast.Ident); ok {
				if imported, ok := value.(*ast.SelectorExpr); ok {
					p.borrowed[name.Name] = append(p.borrowed[name.Name], imported)
				}
			}
		}
	}
}

func (p *pkg) stringConstant(value ast.Expr) (string, bool) {
	switch value := value.(type) {
	case *ast.BasicLit:
		text, err := strconv.Unquote(value.Value)
		return text, err == nil
	case *ast.Ident:
		text, ok := p.constants[value.Name]
		return text, ok
	}
	return "", false
}

// resolve finds the declaration that a type's name means where it is used. Go's own types have none.
func (s *source) resolve(user *declaration, name ast.Expr) *declaration {
	switch name := name.(type) {
	case *ast.Ident:
		return user.pkg.types[name.Name]
	case *ast.SelectorExpr:
		return s.imported(user, name).types[name.Sel.Name]
	}
	return nil
}

// imported loads the package that a qualified name is from.
func (s *source) imported(user *declaration, name *ast.SelectorExpr) *pkg {
	qualifier := name.X.(*ast.Ident).Name
	for _, imported := range user.file.Imports {
		importPath := strings.Trim(imported.Path.Value, `"`)
		if imported.Name == nil && path.Base(importPath) == qualifier || imported.Name.String() == qualifier {
			return s.load(importPath)
		}
	}
	log.Fatalf("%s imports no %s", user.id(), qualifier)
	return nil
}

func (p *pkg) apiVersion() string {
	return strings.TrimPrefix(p.constants["GroupName"]+"/"+path.Base(p.path), "/")
}

func (p *pkg) openAPIName() string {
	return "io.k8s" + strings.ReplaceAll(strings.TrimPrefix(p.path, "k8s.io"), "/", ".")
}

func (d *declaration) id() string { return d.pkg.apiVersion() + "." + d.spec.Name.Name }

func (d *declaration) goName() string { return path.Base(d.pkg.path) + "." + d.spec.Name.Name }

// unpublished has the enumerations whose values kube-apiserver's OpenAPI lacks.
var unpublished = []string{"admissionregistration.k8s.io/v1.ReinvocationPolicyType", "admissionregistration.k8s.io/v1.ScopeType"}

func (s *source) enumeration(d *declaration) []string {
	if !d.markers.has("enum") || slices.Contains(unpublished, d.id()) {
		return nil
	}
	values := slices.Clone(d.pkg.choices[d.spec.Name.Name])
	for _, name := range d.pkg.borrowed[d.spec.Name.Name] {
		values = append(values, s.imported(d, name).constants[name.Sel.Name])
	}
	return slices.Compact(slices.Sorted(slices.Values(values)))
}

func (d *declaration) isKind() bool {
	body, ok := d.spec.Type.(*ast.StructType)
	return ok && d.spec.Name.IsExported() && slices.ContainsFunc(body.Fields.List, func(field *ast.Field) bool {
		name, _ := field.Type.(*ast.Ident)
		if qualified, ok := field.Type.(*ast.SelectorExpr); ok {
			name = qualified.Sel
		}
		return len(field.Names) == 0 && name.String() == "TypeMeta"
	})
}
