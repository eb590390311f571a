//! Where a new project gets crdplane's own crates.

use std::path::{Path, PathBuf};

use crate::Error;

#[derive(Debug, PartialEq)]
pub enum Kit {
    Checkout(PathBuf),
    Git {
        url: String,
        revision: Option<String>,
    },
    /// The published crates of this version.
    Registry,
}

impl Kit {
    /// The source of this binary: what `CRDPLANE_SOURCE` said when it was built, or else its checkout or package.
    pub fn of_this_build() -> Result<Self, Error> {
        const PACKAGE: &str = concat!(env!("CARGO_PKG_NAME"), "-", env!("CARGO_PKG_VERSION"));
        match option_env!("CRDPLANE_SOURCE") {
            Some(source) => Self::parse(source),
            None if Path::new(env!("CARGO_MANIFEST_DIR")).ends_with(PACKAGE) => Ok(Self::Registry),
            None => Self::parse(concat!(env!("CARGO_MANIFEST_DIR"), "/../..")),
        }
    }

    /// A folder, or a git URL that may end in `#REVISION`.
    pub fn parse(source: &str) -> Result<Self, Error> {
        if source.contains("://") {
            let (url, revision) =
                source.split_once('#').map_or((source, None), |(url, rest)| (url, Some(rest.to_owned())));
            return Ok(Self::Git { url: url.to_owned(), revision });
        }
        let folder = Path::new(source).canonicalize().ok();
        let folder =
            folder.filter(|folder| folder.to_str().is_some() && folder.join("crates/operator/Cargo.toml").is_file());
        folder.map(Self::Checkout).ok_or_else(|| Error::NoKit(source.into()))
    }

    /// The value in Cargo.toml for the crate in `crates/{name}`.
    pub(crate) fn dependency(&self, name: &str) -> String {
        match self {
            Self::Checkout(folder) => {
                format!("{{ path = {} }}", quoted(&folder.join("crates").join(name).to_string_lossy()))
            }
            Self::Registry => quoted(env!("CARGO_PKG_VERSION")),
            Self::Git { url, revision: None } => format!("{{ git = {} }}", quoted(url)),
            Self::Git { url, revision: Some(revision) } => {
                format!("{{ git = {}, rev = {} }}", quoted(url), quoted(revision))
            }
        }
    }

    /// Starting from the checkout's lock file gives the project the versions that the kit was tested with.
    pub(crate) fn lock_file(&self) -> Option<String> {
        let Self::Checkout(folder) = self else { return None };
        std::fs::read_to_string(folder.join("Cargo.lock")).ok()
    }
}

/// A TOML string.
fn quoted(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_control() => format!("\\u{:04X}", u32::from(c)),
        _ => c.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_is_a_git_url_or_a_checkout() {
        let git = Kit::parse("https://example.com/x.git#v\"1\n").unwrap();
        assert_eq!(git.dependency("operator"), r#"{ git = "https://example.com/x.git", rev = "v\"1\u000A" }"#);
        let checkout = Kit::parse(concat!(env!("CARGO_MANIFEST_DIR"), "/../..")).unwrap();
        assert!(checkout.dependency("testing").ends_with("/crates/testing\" }"));
        assert!(matches!(Kit::parse(env!("CARGO_MANIFEST_DIR")), Err(Error::NoKit(_))));
    }
}
