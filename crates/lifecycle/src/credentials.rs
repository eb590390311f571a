//! The tokens and certificates that a crdplane server has issued.

use crdplane_object::{Value, json};

use crate::cluster::encode;
use crate::text::table;
use crate::{Cluster, Error, Result};

const PATH: &str = "/crdplane/credentials";

pub struct Listing(Value);

fn unless_crdplane(error: Error) -> Error {
    if error.has_code(404) { Error::State("only crdplane keeps a list of credentials".into()) } else { error }
}

pub async fn list(cluster: &Cluster) -> Result<Listing> {
    cluster.get(PATH).await.map(Listing).map_err(unless_crdplane)
}

pub async fn revoke(cluster: &Cluster, id: &str, may_be_unlisted: bool) -> Result<()> {
    cluster.delete(&format!("{PATH}/{}?unlisted={may_be_unlisted}", encode(id))).await.map(drop)
}

/// Returns their IDs. It is one request, since the caller's own may be among them.
pub async fn revoke_all_of(cluster: &Cluster, user: &str) -> Result<Vec<String>> {
    let revoked = cluster.delete(&format!("{PATH}?user={}", encode(user))).await.map_err(unless_crdplane)?;
    Ok(revoked["items"].items().iter().map(|entry| entry["id"].text().to_owned()).collect())
}

impl Listing {
    pub fn to_json(&self) -> String {
        String::from_utf8_lossy(&json::to_pretty_vec(&self.0)).into_owned() + "\n"
    }

    pub fn to_text(&self) -> String {
        let fields = ["id", "type", "user", "issuedBy", "issued", "expires", "revoked"];
        let cells = |entry: &Value| fields.map(|field| entry[field].as_str().unwrap_or("-").to_owned());
        table(
            ["ID", "TYPE", "USER", "ISSUED BY", "ISSUED", "EXPIRES", "REVOKED"],
            self.0["items"].items().iter().map(cells),
        )
    }
}
