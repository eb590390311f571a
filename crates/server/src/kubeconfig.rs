//! Writing the administrator's kubeconfig without destroying what else its file holds.

use std::fs;
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use crdplane_object::{Value, value, yaml};
use crdplane_store::prepare_data_folder;

use crate::error::Error;
use crate::files::{Keep, write_private};

const SECTIONS: [&str; 3] = ["clusters", "users", "contexts"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    DataFolder,
    Anywhere,
}

/// Replaces an earlier kubeconfig of a server on this host, and adds to any other.
///
/// A file that is no kubeconfig is refused, unless it is in a data folder: there it is a damaged one.
pub fn write(path: &Path, own: &str, place: Place) -> Result<(), Error> {
    if let (Place::DataFolder, Some(folder)) = (place, path.parent()) {
        prepare_data_folder(folder).map_err(Error::file(folder))?;
    }
    let replace = |path| write_private(path, own.as_bytes(), Keep::UntilCrash);
    if !path.is_file() {
        return replace(path);
    }
    let target = fs::canonicalize(path).map_err(Error::file(path))?;
    let bytes = fs::read(&target).map_err(Error::file(path))?;
    // A power failure may leave zeros.
    let is_blank = bytes.iter().all(|&byte| byte == 0 || byte.is_ascii_whitespace());
    let Some(mut present) = yaml::parse(&bytes).ok().filter(is_kubeconfig) else {
        if is_blank || place == Place::DataFolder {
            return replace(&target);
        }
        return Err(Error::content(
            path,
            "is not a kubeconfig, and is never overwritten: repair it, or name another file",
        ));
    };
    let own = yaml::parse(own.as_bytes()).map_err(|error| Error::content(path, error))?;
    let is_earlier = |cluster: &Value| host(cluster) == host(&own["clusters"][0]);
    let has_only_own =
        |section: &&str| matches!(present[*section].items(), [one] if one["name"] == own[*section][0]["name"]);
    if SECTIONS.iter().all(has_only_own) && is_earlier(&present["clusters"][0]) {
        return replace(&target);
    }
    let mut name = String::from("crdplane");
    while present["clusters"].items().iter().any(|cluster| cluster["name"] == *name && !is_earlier(cluster)) {
        name += "-local";
    }
    let user = format!("{name}-admin");
    let entries = [
        value!({"name": &*name, "cluster": &own["clusters"][0]["cluster"]}),
        value!({"name": &*user, "user": &own["users"][0]["user"]}),
        value!({"name": &*name, "context": {"cluster": &*name, "user": &*user}}),
    ];
    for (section, entry) in SECTIONS.into_iter().zip(entries) {
        let list = present.entry(section).make_list();
        list.retain(|other| other["name"] != entry["name"]);
        list.insert(0, entry);
    }
    // A command that is given this file must reach this server, and not whichever was current.
    present.set("current-context", name);
    write_private(&target, yaml::to_string(&present).as_bytes(), Keep::Durably)
}

/// Makes a kubeconfig that trusted the certificates `old` trust `new`, and changes nothing else in it.
pub fn renew_trust(path: &Path, old: &[u8], new: &[u8]) -> Result<(), Error> {
    let target = fs::canonicalize(path).map_err(Error::file(path))?;
    let text = fs::read_to_string(&target).map_err(Error::file(path))?;
    write_private(&target, text.replace(&STANDARD.encode(old), &STANDARD.encode(new)).as_bytes(), Keep::Durably)
}

fn is_kubeconfig(document: &Value) -> bool {
    (document.kind() == "Config" || SECTIONS.iter().any(|section| document.get(section).is_some()))
        && SECTIONS.iter().all(|section| matches!(document[*section], Value::Null | Value::List(_)))
}

fn host(cluster: &Value) -> &str {
    let server = cluster["cluster"]["server"].text();
    server.rsplit_once(':').map_or(server, |(host, _)| host)
}
