//! The HTML around the page's script. Its content policy allows that script and its style, and nothing else.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use crdplane_object::Value;
use ring::digest::{SHA256, digest};

const SCRIPT: &str = include_str!("../page/dist/page.js");
const STYLE: &str = include_str!("../page/dist/style.css");
const LICENCES: &str = include_str!("../page/dist/LICENSES.txt");

/// One file that needs no server.
pub fn saved(data: &Value) -> String {
    // In JSON this character can stand only inside a string, where the escape means the same.
    document(&data.to_string().replace('<', r"\u003c"), "'none'")
}

pub(crate) fn live() -> String {
    document("", "'self'")
}

fn document(data: &str, reachable: &str) -> String {
    let [script, style] = [SCRIPT, STYLE].map(|text| STANDARD.encode(digest(&SHA256, text.as_bytes())));
    format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'sha256-{script}'; style-src 'sha256-{style}'; connect-src {reachable}; base-uri 'none'; form-action 'none'">
<meta name="referrer" content="no-referrer">
<meta name="viewport" content="width=device-width">
<title>crdplane</title>
<style>{STYLE}</style>
<div id="page"></div>
<script id="data" type="application/json">{data}</script>
<script>{SCRIPT}</script>
<script id="licences" type="text/plain">{LICENCES}</script>
</html>
"#
    )
}
