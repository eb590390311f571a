//! Each database has a certificate authority of its own, which clients trust, and one certificate for its instances.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use rcgen::{BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair};
use serde::{Deserialize, Serialize};

use super::Cluster;
use crate::error::Result;
use crate::host::files;

/// Both parts are PEM.
#[derive(Deserialize, Serialize)]
pub struct Authority {
    pub certificate: String,
    key: String,
}

impl Cluster<'_> {
    /// Made when it is first needed.
    pub fn authority(&self) -> Result<Authority> {
        let path = self.workspace.folder.join("authority.json");
        if let Some(authority) = files::load(&path)? {
            return Ok(authority);
        }
        let (mut request, key) = (CertificateParams::default(), KeyPair::generate()?);
        request.distinguished_name.push(DnType::CommonName, format!("Database {}", self.record.tag));
        request.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        let authority = Authority { certificate: request.self_signed(&key)?.pem(), key: key.serialize_pem() };
        files::save(&path, &authority)?;
        Ok(authority)
    }

    /// A file with the certificate and its key. It is named after its subject, so a new subject changes the
    /// configuration.
    pub(super) fn certificate_path(&self) -> PathBuf {
        let mut hasher = DefaultHasher::new();
        self.record.settings.hostname.hash(&mut hasher);
        self.workspace.folder.join(format!("server-{:016x}.pem", hasher.finish()))
    }

    pub(super) fn issue_certificate(&self) -> Result<()> {
        let (path, hostname) = (self.certificate_path(), &self.record.settings.hostname);
        if !path.exists() {
            let authority = self.authority()?;
            let issuer = Issuer::from_ca_cert_pem(&authority.certificate, KeyPair::from_pem(&authority.key)?)?;
            let (mut request, key) = (CertificateParams::new([hostname.clone()])?, KeyPair::generate()?);
            // Before version 15, libpq looks for an IP address only here.
            request.distinguished_name.push(DnType::CommonName, hostname);
            request.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
            files::replace(&path, (request.signed_by(&key, &issuer)?.pem() + &key.serialize_pem()).as_bytes(), 0o600)?;
        }
        self.host.make_private(&path)
    }
}
