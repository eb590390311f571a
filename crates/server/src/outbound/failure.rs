//! Why a call got no reply, in Go's words: tests and scripts wait on those.

use std::error::Error;
use std::io::{self, ErrorKind};

use rustls::CertificateError;

/// `address` is the `host:port` that was dialled.
pub fn describe(error: &(dyn Error + 'static), address: &str) -> String {
    // An I/O error leaves what it wraps out of its sources.
    let causes = || {
        std::iter::successors(Some(error), |&error| match error.downcast_ref::<io::Error>() {
            Some(wrapper) => wrapper.get_ref().map(|inner| inner as _),
            None => error.source(),
        })
    };
    let root = causes().last().unwrap_or(error);
    if let Some(tls) = root.downcast_ref::<rustls::Error>() {
        return describe_tls(tls);
    }
    if causes().any(|cause| cause.to_string() == "dns error") {
        return format!(
            "dial tcp: lookup {}: no such host",
            address.rsplit_once(':').map_or(address, |(host, _)| host)
        );
    }
    let dial = |why: &str| format!("dial tcp {address}: connect: {why}");
    match causes().find_map(|cause| {
        cause.downcast_ref::<io::Error>().map(io::Error::kind).filter(|kind| *kind != ErrorKind::Other)
    }) {
        Some(ErrorKind::ConnectionRefused) => dial("connection refused"),
        Some(ErrorKind::HostUnreachable) => dial("no route to host"),
        Some(ErrorKind::NetworkUnreachable) => dial("network is unreachable"),
        Some(ErrorKind::ConnectionReset) => format!("read tcp {address}: read: connection reset by peer"),
        Some(ErrorKind::UnexpectedEof) => "EOF".to_owned(),
        _ if root.downcast_ref::<hyper::Error>().is_some_and(hyper::Error::is_incomplete_message) => "EOF".to_owned(),
        _ => root.to_string(),
    }
}

fn describe_tls(error: &rustls::Error) -> String {
    let why = match error {
        rustls::Error::InvalidMessage(_) => return "http: server gave HTTP response to HTTPS client".to_owned(),
        rustls::Error::InvalidCertificate(why) => why,
        other => return format!("tls: {other}"),
    };
    let why = match why {
        CertificateError::ExpiredContext { .. } | CertificateError::NotValidYetContext { .. } => {
            "certificate has expired or is not yet valid".to_owned()
        }
        CertificateError::NotValidForNameContext { expected, presented } => {
            // webpki lists each as `DnsName("x")` or `IpAddress(x)`.
            let bare = presented.iter().filter_map(|name| Some(name.split_once('(')?.1.trim_matches(['"', ')'])));
            let names =
                bare.map(|name| name.parse::<std::net::IpAddr>().map_or_else(|_| name.to_owned(), |ip| ip.to_string()));
            format!("certificate is valid for {}, not {}", names.collect::<Vec<_>>().join(", "), expected.to_str())
        }
        // Go also says so of a self-signed certificate that is not in the bundle.
        CertificateError::UnknownIssuer | CertificateError::BadSignature | CertificateError::Other(_) => {
            "certificate signed by unknown authority".to_owned()
        }
        other => other.to_string(),
    };
    format!("tls: failed to verify certificate: x509: {why}")
}
