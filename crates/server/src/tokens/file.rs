//! The static token file: CSV with a token, a user name, a UID, and optionally a quoted list of groups.

use std::collections::HashMap;
use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use crdplane_cluster::access::User;

use super::Holder;
use crate::error::Error;

pub fn read(path: &Path) -> Result<HashMap<String, Arc<Holder>>, Error> {
    let file = File::open(path).map_err(Error::file(path))?;
    let mut holders = HashMap::new();
    for row in csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(file).into_records() {
        let row = row.map_err(|error| Error::content(path, error))?;
        let [token, name, uid, rest @ ..] = &row.iter().collect::<Vec<_>>()[..] else {
            let line = row.position().map_or(0, csv::Position::line);
            return Err(Error::content(
                path,
                format!("line {line} needs at least 3 columns: token, user name and UID"),
            ));
        };
        let groups = rest.first().into_iter().flat_map(|groups| groups.split(',')).filter(|group| !group.is_empty());
        let user = User { uid: (*uid).into(), ..User::authenticated((*name).into(), groups.map(Into::into).collect()) };
        if !token.is_empty() {
            holders.insert((*token).to_owned(), Arc::new(Holder::lasting(user)));
        }
    }
    Ok(holders)
}
