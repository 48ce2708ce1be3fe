//! Who may be answered: a request that has the token, and that is addressed to this machine.

use std::net::IpAddr;

use axum::http::uri::Authority;
use constant_time_eq::constant_time_eq;

pub struct Access {
    token: String,
    /// Besides loopback.
    host_names: Vec<String>,
    /// Other machines reach this one by an address, which no foreign site can be made to have.
    takes_any_address: bool,
}

impl Access {
    pub fn new(listening_on: IpAddr, allowed_hosts: &[String]) -> Result<Self, String> {
        let mut secret = [0; 16];
        getrandom::fill(&mut secret).map_err(|error| format!("No random token can be made: {error}."))?;
        let name = |host: &String| {
            host_name(host).ok_or_else(|| format!("--allow-host takes a name such as hub.example.org, not {host:?}."))
        };
        let mut host_names = allowed_hosts.iter().map(name).collect::<Result<Vec<_>, _>>()?;
        let takes_any_address = !listening_on.is_loopback();
        if takes_any_address {
            host_names.push(gethostname::gethostname().to_string_lossy().to_lowercase());
        }
        Ok(Self { token: format!("{:032x}", u128::from_le_bytes(secret)), host_names, takes_any_address })
    }

    pub fn token(&self) -> &str {
        &self.token
    }

    /// Takes a `Host` header. Its port is not looked at, since a tunnel may have any.
    pub fn is_own_host(&self, header: &str) -> bool {
        let Some(name) = host_name(header) else { return false };
        match name.trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(address) if address.is_loopback() || self.takes_any_address => true,
            _ => name == "localhost" || self.host_names.contains(&name),
        }
    }

    /// What follows the token in a path: nothing, or a slash and more. A proxy may put anything before the token.
    pub fn after_token<'a>(&self, path: &'a str) -> Option<&'a str> {
        let mut end = 0;
        for segment in path.split('/') {
            end += segment.len();
            if constant_time_eq(segment.as_bytes(), self.token.as_bytes()) {
                return Some(&path[end..]);
            }
            end += 1;
        }
        None
    }
}

fn host_name(host: &str) -> Option<String> {
    let authority: Authority = host.parse().ok().filter(|_| !host.contains('@'))?;
    Some(authority.host().to_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listening_on(address: &str) -> Access {
        Access::new(address.parse().unwrap(), &["Hub.example.org:8000".into()]).unwrap()
    }

    #[test]
    fn a_host_is_loopback_or_was_allowed_on_any_port() {
        let access = listening_on("127.0.0.1");
        for own in ["localhost", "LOCALHOST:9", "127.0.0.1:8737", "[::1]:1", "hub.example.org:443"] {
            assert!(access.is_own_host(own), "{own}");
        }
        for foreign in
            ["", "example.org:8737", "localhost.example.org", "127.0.0.1.example.org", "a@localhost", "192.0.2.1"]
        {
            assert!(!access.is_own_host(foreign), "{foreign}");
        }
        let open = listening_on("0.0.0.0");
        assert!(open.is_own_host("192.0.2.1:8737") && !open.is_own_host("example.org"));
    }

    #[test]
    fn the_token_is_a_whole_segment_at_any_depth() {
        let (access, other) = (listening_on("127.0.0.1"), listening_on("127.0.0.1"));
        let token = access.token();
        assert_eq!(access.after_token(&format!("/user/a/proxy/1/{token}/runs.json")), Some("/runs.json"));
        assert_eq!(access.after_token(&format!("/{token}")), Some(""));
        for path in [format!("/{token}0/"), format!("/{}/", &token[1..]), format!("/{}/", other.token()), "/".into()] {
            assert_eq!(access.after_token(&path), None);
        }
    }
}
