//! The kinds of finding.

macro_rules! codes {
    ($($code:ident, $name:literal, $is_warning:expr, $title:literal, $help:literal;)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Code { $($code),* }

        impl Code {
            pub const fn name(self) -> &'static str {
                match self { $(Self::$code => $name),* }
            }

            pub const fn is_warning(self) -> bool {
                match self { $(Self::$code => $is_warning),* }
            }

            pub const fn title(self) -> &'static str {
                match self { $(Self::$code => $title),* }
            }

            pub const fn help(self) -> &'static str {
                match self { $(Self::$code => $help),* }
            }
        }
    };
}

const ERROR: bool = false;
const WARNING: bool = true;

codes! {
    Unreadable, "unreadable", ERROR, "A file cannot be read", "Check the path and its permissions.";
    Syntax, "syntax", ERROR, "Not YAML or JSON", "kubectl cannot parse this document. Mend the text at the mark.";
    NoManifest, "no-manifest", ERROR, "No type", "Every manifest is a mapping with an apiVersion and a kind.";
    BuildFailed, "build-failed", ERROR, "The build fails", "kustomize or Helm refuses these files, and says why.";
    MissingSchema, "missing-schema", ERROR, "Unknown kind", "Correct the apiVersion or the kind, or add its CRD with --crds.";
    Rejected, "rejected", ERROR, "Prohibited kind", "The kind is listed under --reject. Use another.";
    UnknownField, "unknown-field", ERROR, "Unknown field", "The kind has no such field. Check its spelling and its indentation.";
    DuplicateField, "duplicate-field", ERROR, "A key stands twice", "Only the last value would count. Remove one of them.";
    DuplicateObject, "duplicate-object", ERROR, "An object stands twice in one build", "Rename or remove one of them.";
    Invalid, "invalid", ERROR, "Invalid object", "The API server would refuse this object with this message.";
    Denied, "denied", ERROR, "Denied by admission", "A policy, Pod Security label or LimitRange of this repository forbids it.";
    TooLarge, "too-large", ERROR, "Object too large", "A cluster stores 1.5 MiB for an object at the most. Split it.";
    ServerWarning, "server-warning", WARNING, "The server would warn", "The object is accepted with this warning.";
    NotChecked, "not-checked", WARNING, "Something was not checked", "A tool, a download or a value is lacking. Supply it.";
    UnusedFile, "unused-file", WARNING, "A fault in an unused file", "No kustomization uses this file. Mend it or remove it.";
    RepeatedField, "repeated-field", WARNING, "A chart renders a key twice", "Helm takes the last value. Other tools refuse it.";
    RepeatedObject, "repeated-object", WARNING, "An object is defined twice", "Applied together, one would replace the other.";
    UncheckedUpdate, "unchecked-update", WARNING, "Not checked as an update", "Give the old object in the version of the new one.";
    ShadowedCrd, "shadowed-crd", WARNING, "Two CRDs for one kind", "Objects are checked against the other. Remove one of them.";
    ClientSideApply, "client-side-apply", WARNING, "Too large for kubectl apply", "Install the CRD with --server-side.";
    RuleCost, "rule-cost", WARNING, "A rule is near its cost limit", "Bound its fields with maxItems, maxLength or maxProperties.";
    PrunesEverything, "prunes-everything", WARNING, "An object keeps no field", "List its properties, or preserve unknown fields.";
    InexactBound, "inexact-bound", WARNING, "A bound is rounded", "Keep bounds within 2^53, or state them in a rule.";
    QuotedPattern, "quoted-pattern", WARNING, "A pattern can never match", "Remove the quotes that are part of the pattern.";
    PlaceholderCa, "placeholder-ca", WARNING, "A caBundle is no certificate", "Remove the caBundle, or put a certificate there.";
}
