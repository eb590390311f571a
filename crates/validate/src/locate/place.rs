//! Following the server's name for a field through a document.
//!
//! Such a name does not escape the dots in a key, so it can be read only beside the keys that are there.

use std::fmt::Write;
use std::ops::Range;

use crdplane_object::Str;
use crdplane_object::yaml::Node;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Step {
    Key(Str),
    Index(usize),
}

/// The deepest node on the way to a field.
pub struct Place<'a> {
    pub steps: Vec<Step>,
    /// Absent for the document and for an item of a list.
    pub key: Option<Node<'a>>,
    pub node: Node<'a>,
    /// The part of the name that the document does not have.
    pub rest: &'a str,
}

impl<'a> Place<'a> {
    pub fn of_field(root: Node<'a>, field: &'a str) -> Self {
        let mut place = Self { steps: Vec::new(), key: None, node: root, rest: field };
        while !place.rest.is_empty() && (place.enter_item().is_some() || place.enter_entry().is_some()) {}
        place
    }

    fn enter_item(&mut self) -> Option<()> {
        let (index, rest) = self.rest.strip_prefix('[')?.split_once(']')?;
        let index = index.parse().ok()?;
        (self.key, self.node, self.rest) = (None, self.node.items().nth(index)?, rest);
        self.steps.push(Step::Index(index));
        Some(())
    }

    fn enter_entry(&mut self) -> Option<()> {
        let rest = self.rest;
        let longest_match = |map: Node<'a>| {
            let matches = map.fields().into_iter().rev().filter_map(|(key, node)| {
                let name = key.name()?;
                Some((after_key(rest, &name)?, name, key, node))
            });
            matches.min_by_key(|(rest, ..)| rest.len())
        };
        let (rest, name, key, node) = longest_match(self.node).or_else(|| {
            // Of a pod template's labels the server says `template.labels`.
            let (key, metadata) = self.node.field("metadata")?;
            let is_meant = ["labels", "annotations"].iter().any(|name| after_key(rest, name).is_some());
            longest_match(metadata).filter(|_| is_meant).map(|_| (rest, "metadata".into(), key, metadata))
        })?;
        (self.key, self.node, self.rest) = (Some(key), node, rest);
        self.steps.push(Step::Key(name));
        Some(())
    }

    /// For some fields the server names the list and not the item. This goes on in the item whose value `is_quoted`.
    pub fn guess_item(&mut self, is_quoted: impl Fn(&str) -> bool) {
        let in_items = self.node.items().map(|item| Self::of_field(item, self.rest));
        let is_culprit = |place: &Self| place.rest.is_empty() && place.node.name().is_some_and(|text| is_quoted(&text));
        let culprit = in_items.enumerate().take_while(|_| !self.rest.is_empty()).find(|(_, place)| is_culprit(place));
        if let Some((index, inner)) = culprit {
            let steps = [&self.steps[..], &[Step::Index(index)], &inner.steps].concat();
            *self = Self { steps, ..inner };
        }
    }

    /// Moves to the key or string within that `is_quoted` picks: of a bad label the server names only `labels`.
    pub fn narrow(&mut self, is_quoted: impl Fn(&str) -> bool) {
        let entries = self.node.fields().into_iter().flat_map(|(key, value)| [key, value]);
        let is_culprit = |node: &Node<'_>| node.plain_text().or(node.quoted_text()).is_some_and(&is_quoted);
        // A rule that fails shows the type of its value, where others show the value.
        if self.rest.is_empty()
            && !["object", "array"].into_iter().any(&is_quoted)
            && let Some(culprit) = entries.chain(self.node.items()).find(is_culprit)
        {
            (self.key, self.node) = (None, culprit);
        }
    }

    /// What to mark: a scalar that stands beside its key, or else the key.
    pub fn span(&self, prefers_key: bool) -> Range<usize> {
        let is_beside = |key: Node<'_>| !self.node.span().is_empty() && self.node.line() == key.line();
        match self.key {
            Some(key) if prefers_key || self.node.is_collection() || !is_beside(key) => key.span(),
            _ => self.node.span(),
        }
    }
}

/// What follows `.name` or `[name]` at the start of `field`.
fn after_key<'f>(field: &'f str, name: &str) -> Option<&'f str> {
    let field = field.strip_prefix('.').filter(|_| !name.starts_with('.') || field.starts_with("..")).unwrap_or(field);
    let bracketed = field.strip_prefix('[').and_then(|inner| inner.strip_prefix(name)?.strip_prefix(']'));
    bracketed.or_else(|| field.strip_prefix(name)).filter(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

/// The way to the key that starts at `offset`.
pub fn steps_to_key(root: Node<'_>, offset: usize) -> Option<Vec<Step>> {
    let (mut steps, mut node) = (Vec::new(), root);
    let holds = |node: &Node<'_>| node.is_collection() && node.span().contains(&offset);
    loop {
        if let Some((index, item)) = node.items().enumerate().find(|(_, item)| holds(item)) {
            steps.push(Step::Index(index));
            node = item;
            continue;
        }
        let fields = node.fields();
        let is_key = |key: &Node<'_>| key.span().start == offset;
        let (key, value) =
            fields.iter().find(|(key, _)| is_key(key)).or_else(|| fields.iter().rfind(|(_, it)| holds(it)))?;
        steps.push(Step::Key(key.name()?));
        if is_key(key) {
            return Some(steps);
        }
        node = *value;
    }
}

/// As the server writes it.
pub fn field(steps: &[Step]) -> String {
    steps.iter().fold(String::new(), |mut field, step| {
        let _ = match step {
            Step::Key(name) => write!(field, "{}{name}", if field.is_empty() { "" } else { "." }),
            Step::Index(index) => write!(field, "[{index}]"),
        };
        field
    })
}

/// A JSON Pointer for the steps, and then for the `rest` of a field's name.
pub fn pointer(steps: &[Step], mut rest: &str) -> String {
    let mut names: Vec<String> = steps
        .iter()
        .map(|step| match step {
            Step::Key(name) => name.to_string(),
            Step::Index(index) => index.to_string(),
        })
        .collect();
    while !rest.is_empty() {
        let field = rest.strip_prefix('.').unwrap_or(rest);
        let bracketed = field.strip_prefix('[').map(|inner| inner.split_once(']').unwrap_or((inner, "")));
        let (name, after) = bracketed.unwrap_or_else(|| field.split_at(field.find(['.', '[']).unwrap_or(field.len())));
        names.push(name.to_owned());
        rest = after;
    }
    names.iter().map(|name| format!("/{}", name.replace('~', "~0").replace('/', "~1"))).collect()
}

/// The server validates a CRD in an internal form, and names some fields by that.
pub fn as_written_in_crd(field: &str) -> String {
    const MOVED: [(&str, &str); 7] = [
        ("spec.validation", "spec.versions[0].schema"),
        ("spec.version", "spec.versions[0].name"),
        ("spec.subresources", "spec.versions[0].subresources"),
        ("spec.additionalPrinterColumns", "spec.versions[0].additionalPrinterColumns"),
        ("spec.selectableFields", "spec.versions[0].selectableFields"),
        ("spec.conversion.webhookClientConfig", "spec.conversion.webhook.clientConfig"),
        ("spec.conversion.conversionReviewVersions", "spec.conversion.webhook.conversionReviewVersions"),
    ];
    let moved = MOVED.iter().find_map(|(internal, written)| Some(format!("{written}{}", after_key(field, internal)?)));
    moved.as_deref().unwrap_or(field).replace("].JSONPath", "].jsonPath")
}
