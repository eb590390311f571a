//! Which proxy leads to a server, by the rules that kubectl follows.

use std::net::IpAddr;

use http::Uri;
use ipnet::IpNet;

use crate::Error;

/// The kubeconfig's `proxy-url` always holds. The environment's never does for this machine, or against `NO_PROXY`.
pub(crate) fn choose(
    configured: Option<String>,
    server: &Uri,
    environment: impl Fn(&str) -> Option<String>,
) -> Result<Option<Uri>, Error> {
    let variable =
        |name: &str| [name, &name.to_lowercase()].into_iter().filter_map(&environment).find(|text| !text.is_empty());
    let (name, usual_port) =
        if server.scheme_str() == Some("http") { ("HTTP_PROXY", 80) } else { ("HTTPS_PROXY", 443) };
    let host = server.host().unwrap_or_default().trim_matches(['[', ']']).to_lowercase();
    let port = server.port_u16().unwrap_or(usual_port);
    let is_direct = host == "localhost"
        || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
        || variable("NO_PROXY").unwrap_or_default().to_lowercase().split(',').any(|it| exempts(it.trim(), &host, port));
    let proxy = configured.filter(|url| !url.is_empty()).or_else(|| variable(name).filter(|_| !is_direct));
    let parse = |url: String| if url.contains("://") { url.parse() } else { format!("http://{url}").parse() };
    proxy.map(parse).transpose().map_err(|_| Error::Proxy)
}

fn exempts(entry: &str, host: &str, port: u16) -> bool {
    let address = host.parse::<IpAddr>().ok();
    if let Ok(network) = entry.parse::<IpNet>().or_else(|_| entry.parse::<IpAddr>().map(IpNet::from)) {
        return address.is_some_and(|address| network.contains(&address));
    }
    let name = entry.strip_suffix(&format!(":{port}")).unwrap_or(entry).trim_matches(['[', ']']);
    let domain = name.trim_start_matches('*').trim_start_matches('.');
    let is_below = address.is_none() && !domain.is_empty() && host.ends_with(&format!(".{domain}"));
    entry == "*" || name == host || is_below
}

#[cfg(test)]
mod tests {
    use super::*;

    fn proxy(configured: Option<&str>, server: &str, no_proxy: &str) -> Option<String> {
        let environment = |name: &str| match name {
            "https_proxy" => Some("proxy.test:3128".to_owned()),
            "NO_PROXY" => Some(no_proxy.to_owned()),
            _ => None,
        };
        choose(configured.map(Into::into), &server.parse().unwrap(), environment).unwrap().map(|url| url.to_string())
    }

    #[test]
    fn the_environment_is_read_as_kubectl_reads_it() {
        for (server, no_proxy, is_direct) in [
            ("https://api.corp.test", "", false),
            ("https://api.corp.test", "*", true),
            ("https://api.corp.test", "other, CORP.test,", true),
            ("https://api.corp.test", "*.corp.test", true),
            ("https://corp.test", ".corp.test", false),
            ("https://notcorp.test", "corp.test", false),
            ("https://corp.test:6443", "corp.test:6443", true),
            ("https://corp.test:6443", "corp.test:443", false),
            ("https://192.0.2.7", "192.0.2.0/24", true),
            ("https://192.0.2.7", "2.7,192.0.2.8", false),
            ("https://[2001:db8::1]:6443", "[2001:db8::1]:6443", true),
            ("https://127.0.0.1:6443", "", true),
            ("https://localhost", "", true),
            ("http://corp.test", "", true),
        ] {
            let expected = (!is_direct).then(|| "http://proxy.test:3128/".to_owned());
            assert_eq!(proxy(None, server, no_proxy), expected, "{server} with {no_proxy}");
        }
    }

    #[test]
    fn the_kubeconfigs_proxy_is_never_passed_by() {
        assert_eq!(proxy(Some("socks5://own.test:1"), "https://localhost", "*").unwrap(), "socks5://own.test:1/");
    }
}
