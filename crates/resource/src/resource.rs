//! One version of one kind, as the API serves it.

use crdplane_object::{Qualified, Release, Str, api_version};

use crate::Kind;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Verb {
    Create,
    Delete,
    DeleteCollection,
    Get,
    List,
    Patch,
    Update,
    Watch,
}

impl Verb {
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Create => "create",
            Self::Delete => "delete",
            Self::DeleteCollection => "deletecollection",
            Self::Get => "get",
            Self::List => "list",
            Self::Patch => "patch",
            Self::Update => "update",
            Self::Watch => "watch",
        }
    }
}

/// Verbs in the order in which discovery lists them.
pub type Verbs = &'static [Verb];

impl Verb {
    pub const ALL: Verbs = {
        use Verb::*;
        &[Create, Delete, DeleteCollection, Get, List, Patch, Update, Watch]
    };
    pub const ALL_CUSTOM: Verbs = {
        use Verb::*;
        &[Delete, DeleteCollection, Get, List, Patch, Create, Update, Watch]
    };
    /// Those of `/status` and `/scale`.
    pub const SUBRESOURCE: Verbs = &[Self::Get, Self::Patch, Self::Update];
}

/// Where an object keeps its replica counts, as keys from its root.
#[derive(Debug, Clone)]
pub struct ScalePaths {
    pub spec_replicas: Vec<Str>,
    pub status_replicas: Vec<Str>,
}

/// A built-in subresource other than `status` and `scale`.
#[derive(Debug, Clone, Copy)]
pub struct Subresource {
    pub name: &'static str,
    /// The kind of its body. If that is the parent's, a write goes through [`crate::Part::Other`].
    pub kind: &'static str,
    /// Empty when it is the parent's.
    pub api_version: &'static str,
    pub verbs: Verbs,
}

pub struct Resource {
    pub release: Release,
    pub group: Str,
    pub version: Str,
    pub api_version: Str,
    pub plural: Str,
    pub singular: Str,
    pub kind: Str,
    pub list_kind: Str,
    pub short_names: Vec<Str>,
    pub categories: Vec<Str>,
    pub namespaced: bool,
    pub verbs: Verbs,
    /// Whether a CRD defines it.
    pub custom: bool,
    /// An unserved version still reads objects that were stored in it.
    pub served: bool,
    /// The warning that each request gets.
    pub deprecation: Option<String>,
    pub has_status: bool,
    pub scale: Option<ScalePaths>,
    pub subresources: &'static [Subresource],
    /// The store's name for its objects: `plural.group`, unless it shares another resource's.
    pub storage_name: Str,
    /// The apiVersion in which objects are written to the store.
    pub storage_api_version: Str,
    pub rules: Box<dyn Kind>,
}

impl Resource {
    /// A served, namespaced, built-in resource with every verb and no subresource, to be adjusted.
    pub fn new(release: Release, group: &str, version: &str, plural: &str, kind: &str, rules: Box<dyn Kind>) -> Self {
        Self {
            release,
            group: group.into(),
            version: version.into(),
            api_version: api_version(group, version),
            plural: plural.into(),
            singular: kind.to_ascii_lowercase().into(),
            kind: kind.into(),
            list_kind: Str::from(kind) + "List",
            short_names: Vec::new(),
            categories: Vec::new(),
            namespaced: true,
            verbs: Verb::ALL,
            custom: false,
            served: true,
            deprecation: None,
            has_status: false,
            scale: None,
            subresources: &[],
            storage_name: Qualified::new(group, plural).to_string().into(),
            storage_api_version: api_version(group, version),
            rules,
        }
    }

    /// `foos.example.com`, for errors about a request.
    pub fn qualified(&self) -> Qualified<'_> {
        Qualified::new(&self.group, &self.plural)
    }

    /// The Go package that Kubernetes' messages name for a built-in kind.
    pub fn go_package(&self) -> &str {
        self.group.split('.').next().filter(|name| !name.is_empty()).unwrap_or("core")
    }

    /// `Foo.example.com`, for errors about an object's content.
    pub fn qualified_kind(&self) -> Qualified<'_> {
        Qualified::new(&self.group, &self.kind)
    }
}

impl std::fmt::Debug for Resource {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.api_version, self.plural)
    }
}
