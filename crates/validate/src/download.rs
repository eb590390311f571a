//! Files from the network, through the user's curl and so through their proxy and certificate authorities.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs, io};

use ring::digest::{SHA256, digest};
use tempfile::NamedTempFile;

const PIN: &str = "#sha256=";
const MAX_BYTES: &str = "100M";
const MAX_SECONDS: &str = "120";
/// How long a schema from a catalogue is used before it is fetched again.
const FRESH: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot download {url}: {why}")]
    Failed { url: String, why: String },
    #[error("{url} has changed: its sha256 is {found}, and it is pinned to {pinned}")]
    Changed { url: String, pinned: String, found: String },
}

pub fn is_url(text: &str) -> bool {
    text.starts_with("https://") || text.starts_with("http://")
}

pub fn sha256(bytes: &[u8]) -> String {
    digest(&SHA256, bytes).as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

/// `URL#sha256=HASH` is fetched once. Without the hash it is fetched each time, with a warning that gives it.
pub fn release_file(named: &str, warnings: &mut Vec<String>) -> Result<PathBuf, Error> {
    let (url, pinned) = named.split_once(PIN).map_or((named, None), |(url, hash)| (url, Some(hash.to_lowercase())));
    let folder = cache().map_err(failed(url))?;
    if let Some(hash) = pinned.as_ref().filter(|hash| hash.bytes().all(|byte| byte.is_ascii_hexdigit()))
        && fs::read(folder.join(hash)).is_ok_and(|bytes| sha256(&bytes) == *hash)
    {
        return Ok(folder.join(hash));
    }
    let file = get(url, &folder).and_then(|file| file.ok_or(io::Error::other("not found"))).map_err(failed(url))?;
    let found = sha256(&fs::read(&file).map_err(failed(url))?);
    match pinned {
        Some(pinned) if pinned != found => return Err(Error::Changed { url: without_login(url), pinned, found }),
        Some(_) => {}
        None => warnings.push(format!("{} is not pinned: add {PIN}{found} to fetch it only once", without_login(url))),
    }
    file.persist(folder.join(&found)).map_err(|error| failed(url)(error.error))?;
    Ok(folder.join(found))
}

/// None if the server has no such file.
pub fn schema(url: &str) -> Result<Option<Vec<u8>>, Error> {
    let fetch = || {
        let folder = cache()?;
        let kept = folder.join(format!("schema-{}", sha256(url.as_bytes())));
        let age = kept.metadata().and_then(|metadata| metadata.modified()).ok().and_then(|time| time.elapsed().ok());
        if age.is_none_or(|age| age > FRESH) {
            let Some(file) = get(url, &folder)? else { return Ok(None) };
            file.persist(&kept)?;
        }
        fs::read(kept).map(Some)
    };
    fetch().map_err(failed(url))
}

fn cache() -> io::Result<PathBuf> {
    let base = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cache")));
    let folder = base.ok_or(io::Error::other("set XDG_CACHE_HOME or HOME"))?.join("crdplane/downloads");
    fs::create_dir_all(&folder).map(|()| folder)
}

fn get(url: &str, folder: &Path) -> io::Result<Option<NamedTempFile>> {
    let (file, mut curl) = (NamedTempFile::new_in(folder)?, Command::new("curl"));
    curl.args(["--silent", "--show-error", "--location", "--globoff", "--proto", "=https,http"]);
    curl.args(["--max-filesize", MAX_BYTES, "--max-time", MAX_SECONDS, "--write-out", "%{http_code}", "--output"]);
    let output = curl.arg(file.path()).args(["--url", url]).stdin(Stdio::null()).output();
    let output = output.map_err(|error| io::Error::other(format!("cannot run curl: {error}")))?;
    match &*String::from_utf8_lossy(&output.stdout) {
        _ if !output.status.success() => Err(io::Error::other(String::from_utf8_lossy(&output.stderr).trim())),
        "200" => Ok(Some(file)),
        "404" => Ok(None),
        status => Err(io::Error::other(format!("the server answered {status}"))),
    }
}

fn failed(url: &str) -> impl Fn(io::Error) -> Error {
    move |error| Error::Failed { url: without_login(url), why: error.to_string() }
}

/// Messages end up in the logs of CI.
fn without_login(url: &str) -> String {
    let (scheme, rest) = url.split('?').next().and_then(|url| url.split_once("://")).unwrap_or_default();
    let login = rest.split('/').next().and_then(|host| host.rfind('@')).map_or(0, |at| at + 1);
    format!("{scheme}://{}", &rest[login..])
}
